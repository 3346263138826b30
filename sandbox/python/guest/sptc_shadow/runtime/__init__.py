"""What transformed code runs on: unknowns, doubts, the undo log, and the operations that respect them."""
