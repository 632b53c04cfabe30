"""What the lines of a letterhead look like. All patterns are for lower-case text."""

import re

LEGAL_FORMS = (
    r"sdn\W{0,3}bhd|bhd|berhad|s/b|(?:pte|pty|pvt)\W{0,2}ltd|ltd|limited|inc|incorporated|corp"
    r"|corporation|l\.?l\.?c|llp|plc|plt|gmbh(?: & co\.? kg)?|ag|sarl|s\.a|s\.l|s\.p\.a|srl|b\.v"
)
LEGAL_FORM = re.compile(rf"\b(?:{LEGAL_FORMS})\b\.?")

_UNITS = "suite|unit|floor|flr|level|lot|block|blk|building|apt|flat|box"
UNIT = re.compile(rf"\b(?:{_UNITS})\b")
STREET = re.compile(
    rf"\b(?:{_UNITS}|street|st|road|rd|avenue|ave?|lane|drive|boulevard|blvd|way|square|place|court"
    r"|rue|calle|avenida|rua|via|piazza|jalan|jln|lorong|taman|tmn|bandar)\b"
    r"|(?:stra(?:ß|ss)e|str\.|weg|platz|allee|straat) ?\d"
)
HOUSE_NUMBER = re.compile(r"\W*(?:no\W{0,3})?(?:[a-z]-)?[a-z]{0,2}-?\d{1,4}[a-z]?\b")
POSTCODE = re.compile(
    r"(?<![\w-])(?=[a-z]{0,2}+\d)(?<!lot )(?<!pt )(?<!ptd )(?<!p\.t\. )(?<!box )(?<!suite )"
    r"(?:\d{5}(?:-\d{4})?(?! [\w ]{1,24} (?:road|rd|street|st|avenue|ave|drive|blvd)\b)"
    r"|[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d|(?<=[a-z] )\d{4,6}(?=\W{0,3}$)"
    r")(?![\w-])"
)

CONTACT = re.compile(
    r"""(?<!\w)(?:
        (?:tel(?:ephone|efono?)?|tél|phone|ph|fax|mobile(?=[ ]?[:/\d+])|h/?p|whatsapps?|e-?mail|www
          |https?|gst|vat|ust|abn|brn|(?:co|company)\W{0,2}(?:reg|no)|reg|cashier|(?:bill|ship)[ ]to
          |(?:tax[ ]?|simplified[ ]tax[ ])?invoice|receipt|rechnung|factur[ae]|date
          |total(?=\W{0,3}\d))\b
      | [\w.]{1,40}+@\w{1,40}\.                             # an e-mail address
      | [a-z]{0,2}+\d{7}                                    # a registration number
      | (?=[\d(+])(?:
            \+\d\d | \(?\d{2,4}\)?[- ]{1,3}\d{3,4}[- ]?\d{4}\b  # a phone number
          | \d{5}(?:-|\d[- ])[a-z]\b(?!\.)                  # a shorter registration number
          | \d\d?[/.-]\d\d?[/.-](?:20)?\d\d\b(?!,) | \d\d?[ ][a-z]{3}[ ]20\d\d | \d\d?:\d\d
          | (?<!\.)\d{1,6}\.\d\d(?![\w.,])                  # a price
        )
    )""",
    re.VERBOSE,
)
"""Where a name or an address ends: contact details, a registration number, a date, a price."""
