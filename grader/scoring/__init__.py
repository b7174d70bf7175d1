"""From a report to marks. Pure functions: nothing here runs code or touches a file."""
