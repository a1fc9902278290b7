"""Taking the run lock for a pytest run. It does nothing until it is configured."""
