"""Facts about the IR: effects, aliasing, calls, tensor updates and frequencies."""
