"""Teaching and calling up skills on a table: the dialogue of `deixis teach` and `deixis do`."""
