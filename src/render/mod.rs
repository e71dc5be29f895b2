//! Prints a report.
