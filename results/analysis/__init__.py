"""Works out what runs mean, as plain data for the reports to word."""
