"""What the words of a field's name say about its value. All are folded."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words in the name of a field.

FREE = word_set(
    "summary abstract overview synopsis tldr gist reason reasoning rationale explanation thought "
    "justification analysis assessment evaluation comment note remark feedback review critique "
    "sentiment tone mood emotion intent intention category class classification label tag topic "
    "theme genre type kind status priority severity urgency risk level rating score grade star "
    "confidence probability likelihood relevance quality rank verdict decision conclusion opinion "
    "judgement judgment recommendation suggestion advice action step fix solution answer response "
    "reply result output message question query translation language lang locale keyword insight "
    "takeaway highlight pro con strength weakness issue problem concern impact headline slug "
    "caption bio gender sex seniority industry sector method mode format relation relationship "
    "predicate aspect polarity stance outcome cause purpose goal task point idea hypothesis "
    "request flag interpretation route indicator "
    "zusammenfassung kategorie bewertung begrundung resumen categoria resume categorie"
)
FREE_QUALIFIERS = word_set(
    "suggested recommended proposed predicted estimated expected translated paraphrased rewritten "
    "corrected improved generated inferred likely guessed normalized normalised canonical english "
    "is has should can needs fake"
)
DERIVED = word_set(
    "count sum difference diff delta ratio duration length index "
    "position offset line page paragraph row column tenure experience remaining elapsed "
    "num day week month year hour minute second weekday quarter country state "
    "region continent nationality timezone latitude longitude lat lon lng unit uom iso initial "
    "degree runtime interval ticker icd"
)
CONTAINERS = word_set("result output response class")
"""These name a judgement only as a field: the rows of `results` are facts like any others."""
STATISTICS = word_set("average avg mean median growth")
QUOTATION = word_set("quote quotation excerpt snippet verbatim citation span")
VAGUE = word_set("name value amount number id text item data title description code no")
DATE = word_set("date dated dob birthday birthdate deadline datum fecha expiry tarikh")
MOMENT = word_set("time timestamp datetime at when")
IDENTIFIER = word_set(
    "id number no nr ref reference code sku iban bic swift isbn ean upc vin serial zip zipcode "
    "postcode uuid nummer numero rechnungsnummer plz"
)
PHONE = word_set("phone telephone tel mobile fax cell telefon telefono")
LINK = word_set("email mail url website link homepage uri file filename path")
ADDRESS = word_set("address addr adresse anschrift direccion endereco indirizzo alamat")
ISSUER = word_set("vendor merchant seller supplier store shop issuer retailer restaurant payee")
ORGANISATION = ISSUER | word_set(
    "company business organization organisation org employer firm manufacturer bank institution "
    "university school publisher firma unternehmen empresa societe entreprise"
)
PERSON = word_set(
    "person people author defendant plaintiff patient doctor candidate applicant employee "
    "attendee participant speaker signatory witness director officer ceo founder passenger guest "
    "cashier manager assignee individual member"
)
NAME = word_set(
    "name customer client buyer sender recipient tenant landlord party owner contact city town nom "
    "nombre surname firstname lastname product brand"
)
NAME_PARTS = word_set("first last middle given family sur short nick user")
MONEY = word_set(
    "price amount cost salary wage rent fee deposit revenue profit income premium total subtotal "
    "tax vat discount balance tip shipping"
)
QUANTITY = word_set("quantity qty unit count hour menge anzahl cantidad quantite")
ROW_LISTS = word_set(
    "item line row entry product transaction record position charge service article purchase"
)

DIRECTIONS = word_set(
    "loss refund debit credit expense cost decline discount change paid withdrawal payment"
)
"""These say which way money went, so that its sign may be left out."""
OWED = word_set("due balance outstanding remaining owed payable")
LATER_DATE = word_set(
    "due expiry expires expiration valid until deadline fallig echeance vencimiento"
)

# Words in values.

PLACEHOLDERS = word_set(
    "string str text value example sample placeholder todo tbd xxx xxxx foo loremipsum johndoe "
    "janedoe yyyymmdd ddmmyyyy mmddyyyy yournamehere companyname 123mainst 123mainstreet "
    "userexamplecom exampleexamplecom"
)
STOCK_ANSWERS = word_set(
    "present current now ongoing today always never sometimes daily weekly monthly quarterly "
    "annual annually yearly once high medium low normal abnormal positive negative neutral yes no "
    "true false other standard active inactive pending"
)
"""What a model says in its own words, whatever the field."""
ABSENT = word_set(
    "na none null nil unknown notavailable notapplicable notprovided notspecified notstated "
    "notfound notmentioned notgiven notlisted unspecified missing"
)
HONORIFICS = word_set("mr mrs ms miss dr prof sir herr frau dear hi hello the and by")
ABBREVIATIONS = {
    short: full
    for pair in word_set(
        "st:street rd:road ave:avenue blvd:boulevard ln:lane dr:drive ct:court hwy:highway "
        "ste:suite apt:apartment flr:floor "
        "str:strasse ltd:limited inc:incorporated corp:corporation co:company "
        "intl:international univ:university dept:department sr:senior jr:junior"
    )
    for short, full in [pair.split(":")]
}
