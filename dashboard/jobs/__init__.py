"""Long work in worker processes, so that requests stay fast and a crash costs one job."""
