"""The words that the document checks know. All are folded: lower case, with no accents."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words in the name of a field.

FREE = _set(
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
FREE_QUALIFIERS = _set(
    "suggested recommended proposed predicted estimated expected translated paraphrased rewritten "
    "corrected improved generated inferred likely guessed normalized normalised canonical english "
    "is has should can needs fake"
)
DERIVED = _set(
    "count sum difference diff delta ratio duration length index "
    "position offset line page paragraph row column tenure experience remaining elapsed "
    "num day week month year hour minute second weekday quarter country state "
    "region continent nationality timezone latitude longitude lat lon lng unit uom iso initial "
    "degree runtime interval ticker icd"
)
CONTAINERS = _set("result output response class")
"""These name a judgement only as a field: the rows of `results` are facts like any others."""
STATISTICS = _set("average avg mean median growth")
QUOTATION = _set("quote quotation excerpt snippet verbatim citation span")
VAGUE = _set("name value amount number id text item data title description code no")
DATE = _set("date dated dob birthday birthdate deadline datum fecha expiry tarikh")
MOMENT = _set("time timestamp datetime at when")
IDENTIFIER = _set(
    "id number no nr ref reference code sku iban bic swift isbn ean upc vin serial zip zipcode "
    "postcode uuid nummer numero rechnungsnummer plz"
)
PHONE = _set("phone telephone tel mobile fax cell telefon telefono")
LINK = _set("email mail url website link homepage uri file filename path")
ADDRESS = _set("address addr adresse anschrift direccion endereco indirizzo alamat")
ADDRESS_PARTS = _set("city town zip zipcode postcode postal suburb plz ort ville ciudad")
ISSUER = _set("vendor merchant seller supplier store shop issuer retailer restaurant payee")
ORGANISATION = ISSUER | _set(
    "company business organization organisation org employer firm manufacturer bank institution "
    "university school publisher firma unternehmen empresa societe entreprise"
)
PERSON = _set(
    "person people author defendant plaintiff patient doctor candidate applicant employee "
    "attendee participant speaker signatory witness director officer ceo founder passenger guest "
    "cashier manager assignee individual member"
)
NAME = _set(
    "name customer client buyer sender recipient tenant landlord party owner contact city nom "
    "nombre surname firstname lastname product brand"
)
NAME_PARTS = _set("first last middle given family sur short nick user")
MONEY = _set("price amount cost salary wage rent fee deposit revenue profit income premium")
QUANTITY = _set("quantity qty unit count hour menge anzahl cantidad quantite")
ROW_LISTS = _set(
    "item line row entry product transaction record position charge service article purchase"
)

# The labels of amounts. A label takes the first concept that it has a word of.

AMOUNT_LABELS = {
    "count": _set("qty quantity count point points pcs menge anzahl weight"),
    "change": _set("change ruckgeld wechselgeld cambio rendu troco resto baki kembali"),
    "subtotal": _set(
        "subtotal sub zwischensumme nettobetrag netto sous ht imponible imponibile "
        "subtotaal 小计 小計"
    ),
    "discount": _set("discount disc saving savings saved coupon rabatt descuento remise sconto"),
    "paid": _set(
        "cash tender tendered paid payment received visa master mastercard amex card debit "
        "gegeben efectivo especes contanti tunai"
    ),
    "rounding": _set("rounding round adj adjustment rundung arrondi redondeo"),
    "shipping": _set("shipping delivery postage freight versand versandkosten envio livraison"),
    "tip": _set("tip gratuity trinkgeld propina pourboire"),
    "fee": _set("service fee surcharge deposit"),
    "tax": _set("tax taxes vat gst hst sst mwst ust umsatzsteuer steuer tva iva btw 税额 消費税"),
    "total": _set(
        "total totals due payable balance gesamt gesamtbetrag gesamtsumme summe endbetrag brutto "
        "rechnungsbetrag bruttobetrag zahlen totale totaal ttc payer pagar betalen jumlah razem "
        "итого 合计 价税合计 合計 总计 總計 합계"
    ),
}
FINAL = _set(
    "grand final due payable rounded round rounding after net nett pay gesamtbetrag endbetrag "
    "rechnungsbetrag zahlen ttc payer pagar betalen"
)
OWED = _set("due balance outstanding remaining")
INCLUDING = _set("incl inc inclusive including with inkl incluido after")
EXCLUDING = _set("excl ex exc exclusive excluding before exkl ohne sin hors pre")
LABEL_FILLER = _set(
    "amount amt customer s sales sale invoice order bill price cost charge charges sum value "
    "of the your to in is was a be zu te betrag importe montant gross "
    "rm myr usd eur gbp chf inr sgd aud cad"
)

# The labels of names and dates: who or what a value is when it stands after one of these.

PARTIES = {
    "issuer": ISSUER | _set("from sender"),
    "customer": _set("customer client buyer purchaser recipient to billto billedto soldto shipto"),
    "staff": _set("cashier server waiter operator salesperson staff clerk servedby promoter"),
    "plaintiff": _set("plaintiff claimant petitioner"),
    "defendant": _set("defendant respondent"),
    "landlord": _set("landlord lessor"),
    "tenant": _set("tenant lessee"),
    "patient": _set("patient"),
    "doctor": _set("doctor physician dr"),
}
OPPOSITES = {
    party: PARTIES[other] | (PARTIES["staff"] if "issuer" in pair else frozenset())
    for pair in (
        ("issuer", "customer"),
        ("plaintiff", "defendant"),
        ("landlord", "tenant"),
        ("patient", "doctor"),
    )
    for party, other in (pair, pair[::-1])
}
"""The labels of those whom a party may be mistaken for."""
LATER_DATE = _set("due expiry expires expiration valid until deadline fallig echeance vencimiento")

# Words in values.

PLACEHOLDERS = _set(
    "string str text value example sample placeholder todo tbd xxx xxxx foo loremipsum johndoe "
    "janedoe yyyymmdd ddmmyyyy mmddyyyy yournamehere companyname 123mainst 123mainstreet "
    "userexamplecom exampleexamplecom"
)
STOCK_ANSWERS = _set(
    "present current now ongoing today always never sometimes daily weekly monthly quarterly "
    "annual annually yearly once high medium low normal abnormal positive negative neutral yes no "
    "true false other standard active inactive pending"
)
"""What a model says in its own words, whatever the field."""
ABSENT = _set(
    "na none null nil unknown notavailable notapplicable notprovided notspecified notstated "
    "notfound notmentioned notgiven notlisted unspecified missing"
)
DOCUMENT_TITLES = _set(
    "invoice taxinvoice simplifiedtaxinvoice receipt cashreceipt officialreceipt salesreceipt "
    "cashsale cashsales cashbill bill guestcheck statement rechnung quittung facture factura "
    "thankyou welcome cash total cashier"
)
COUNTRIES = _set(
    "us usa unitedstates uk unitedkingdom england canada australia newzealand ireland india "
    "germany deutschland austria switzerland france spain italy netherlands portugal brazil "
    "mexico japan china singapore malaysia"
)
HONORIFICS = _set("mr mrs ms miss dr prof sir herr frau dear hi hello the and by")
ABBREVIATIONS = {
    short: full
    for pair in _set(
        "st:street rd:road ave:avenue blvd:boulevard ln:lane dr:drive ct:court hwy:highway "
        "ste:suite apt:apartment flr:floor "
        "str:strasse jln:jalan tmn:taman ltd:limited inc:incorporated corp:corporation co:company "
        "intl:international univ:university dept:department sr:senior jr:junior"
    )
    for short, full in [pair.split(":")]
}
