"""How pages write dates, by language. Times are on the 24-hour clock in both."""
