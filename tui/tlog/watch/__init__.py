"""Follow runs for days with nobody looking, and tell when their state changes."""
