"""`memd ui`: a page in the browser, and one more client of the socket."""
