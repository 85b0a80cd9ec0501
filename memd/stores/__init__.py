"""Which folders are stores, and how memd follows what happens in them."""
