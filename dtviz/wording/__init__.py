"""How a model is put into words. Pictures, text and the page all take their words from here."""
