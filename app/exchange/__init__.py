"""Import and export of files.

Every reader starts from a `table.Table`. `delimited` or `xlsx_reader` gives it cells, `layout`
finds its header, and `headers` says what each column holds. `numbers` and `values` read the cells.

- An import: `rows` reads each row, `updates` applies one that names a trial, `repeats` recognises
  one that was imported before, and `importing` adds the others and stores the file.
- A draft: `profiles` and `names` judge the columns, `guesses` gives them their roles, and `draft`
  writes the definition.
- `descriptors` reads a table with a row for each choice.

`export` writes sheets, `backup` the JSON export, and `restore` loads that.

A message names an option in backticks, as `sheet` or `partial=true`. The command line and the
dashboard put their own word in its place.
"""
