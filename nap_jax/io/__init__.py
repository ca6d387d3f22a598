"""Files in and out. Import the module that you need: some load heavy libraries."""
