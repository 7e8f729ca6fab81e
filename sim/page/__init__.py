"""Text, tables and charts, and a painter for each medium. It knows no command."""
