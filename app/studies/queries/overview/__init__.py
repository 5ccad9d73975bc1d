"""A study as a whole, cut down to what a page can show. Nothing here calls for a fit."""
