"""Pure mathematics on arrays: no Mesa and no files."""
