"""From cells to meanings: headers, numbers, choices and states as people and tools write them."""
