"""The jobs on tables: label, predict, suggest and compare."""
