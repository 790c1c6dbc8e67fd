"""Excel and ODS workbooks, read as a spreadsheet program displays them."""
