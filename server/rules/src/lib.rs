//! What goes wrong in a plan, and how to fix it.
