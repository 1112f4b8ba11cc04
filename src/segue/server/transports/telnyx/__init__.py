"""Telnyx, through TeXML: its signatures, its stream's messages, and its calls API."""
