"""The English word lists of the prose checks."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


# Words that can stand for a negation in a faithful paraphrase.
IMPLIED_NEGATIONS = _words("""
    absence absent avoid ban bar barely cancel cease decline deny doubt exclude exempt fail false
    forbid forbidden free hardly ignore impossible lack limits little miss non optional prevent
    prohibit rarely refrain refuse reject seldom stop unable unavailable unclear unknown unlike
    unlikely zero
""")

# Talk about the answer and its source, and the joints of an argument. They state no fact.
DISCOURSE_WORDS = _words("""
    according accordingly actually add addition additional additionally answer appear approximately
    article aspect assistant author available base based basically brief briefly certain certainly
    cite claim clear comment concise conclude conclusion consequently consider context contrast
    correct data describe description detail difference different discuss document emphasize
    essentially example excerpt explain express fact finally find first firstly follow format
    furthermore general generally give given glad hand help helpful highlight hope however important
    include indeed indicate info information instance json key know last lastly likewise list luck
    main mainly mean meanwhile mention moreover namely nearly nevertheless next nonetheless notably
    note objective okay outline overall overview paragraph particular particularly passage pm point
    present provide query question record ref refer regard relate relevant report respectively
    response roughly say second secondly section seem show similarly simply solely sorry source
    specific specifically specify state statement step structured subsequently suggest summarise
    summarize summary sure table tell text thank third total ultimately unfortunately various word
    write
""")

# Everyday words that a paraphrase brings in. Their absence from a source says little.
GENERAL_WORDS = _words("""
    ability able accept access achieve acknowledge act action activity address admit advise affect
    agree aim allege allow alternative amount announce apply appreciate approach appropriate area
    argue arrive ask associate attempt attend attribute average aware back bad become begin believe
    benefit best better big boast bring build business call care carry case category cause
    challenge chance change characteristic check choice choose combine come common compare complain
    complete concern condition conduct confirm consist contain continue contribute cost cover create
    criticize current customer date day deal decide decision decrease define demonstrate depend
    desire determine develop difficult direct disappoint discover due early easy effect effective
    effort enable encounter encourage end enjoy enough ensure enter entire especially establish
    event eventually excellent exist expect experience face factor fall feature feedback feel
    figure focus form frequent full function get go goal good great group happen hard high hold hour
    identify impact impress improve incident increase individual initial intend interest involve
    issue item keep kind lack large late lead learn leave level like likely limit little live local
    locate location long look lot low maintain major make manner matter meet member method minor mix
    move multiple name necessary need negative new number numerous observe obtain occur offer old
    ongoing open operate opinion opportunity option order part people perform period person place
    plan popular positive possible potential praise prefer prepare previous price primary prior
    problem process produce prompt proper purpose put quality quick raise range rate reach real
    reason receive recent recognize recommend reduce remain remove represent request require respond
    result return reveal review reviewer rise role run see seek select serve service set share short
    significant similar simple situate situation small spot start stay strong subject success
    suitable support take task term thing think time try turn type typical understand unique use
    usual value variety vary view visit want way week whole wide work year
""")

# Each group counts as its first word: irregular forms, short forms and close synonyms.
SAME_WORDS = _groups("""
    become became, begin began begun start commence launch, break broke broken, bring brought,
    build built construct, buy bought purchase acquire, catch caught, child children kid,
    choose chose chosen select pick, come came, cost price fee charge, die died dying dead death,
    draw drew drawn, drink drank beverage, drive drove driven, eat ate eaten, feel felt,
    fight fought, find found discover, fly flew flown, foot feet ft, get got gotten receive obtain,
    give gave given, go went gone goes, hear heard, hide hid hidden, hold held, keep kept,
    know knew known, lead led, leave left depart, lose lost loss, make made, man men, mean meant,
    meet met, mouse mice, pay paid payment, person people, run ran, say said, see saw seen,
    sell sold sale, send sent, shoot shot, show shown, sing sang sung, sit sat, sleep slept,
    speak spoke spoken, spend spent, stand stood, steal stole stolen, strike struck,
    take took taken, teach taught, tell told, think thought, throw threw thrown, tooth teeth,
    use used using, wear wore worn, win won winner victory, woman women, write wrote written,
    born birth, close shut, move relocate, enter entry admission entrance, end finish,
    increase rise rose risen grow grew grown growth climb, big large huge, small tiny,
    decrease fall fell fallen drop decline shrink shrank reduce reduction, fast quick rapid,
    allow permit, need require, doctor physician dr, film movie, car automobile vehicle,
    company firm corporation corp, shop store, staff employee worker, help assist aid,
    sick ill illness, injure injury wound hurt, mother mom mum, father dad, photo picture,
    television tv tvs, phone telephone, cheap inexpensive affordable, delicious tasty,
    lawyer attorney, year yr annual, hour hr, minute min, kilometre kilometer km, metre meter,
    litre liter, kilogram kg kilo, pound lb lbs, ounce oz, percent percentage pct, dollar usd,
    euro eur, tablespoon tbsp, teaspoon tsp, street st, road rd, avenue ave, boulevard blvd,
    governor gov, senator sen, centre center, grey gray, monday mon, tuesday tue tues,
    thursday thu thurs, friday fri, wednesday wed, january jan, february feb, april apr, august aug,
    september sep sept, october oct, november nov, december dec, america american usa,
    britain british uk, france french, netherlands dutch, switzerland swiss, spain spanish,
    greece greek, denmark danish, ireland irish, poland polish, wales welsh, norway norwegian,
    finland finnish, scotland scottish
""")

OPPOSITES = _groups("""
    open close, increase decrease, win lose, buy sell, allow forbid, allow prohibit, allow ban,
    accept reject, approve reject, approve deny, confirm deny, include exclude, pass fail,
    succeed fail, safe dangerous, guilty innocent, alive die, survive die, profit lose, true false,
    high low, higher lower, highest lowest, larger smaller, largest smallest, big small, long short,
    longer shorter, older younger, oldest youngest, faster slower, better worse, best worst,
    hot cold, north south, east west, northern southern, eastern western, import export,
    positive negative, maximum minimum, mandatory optional, need optional, enable disable,
    support oppose, public private, cheap expensive, improve worsen, convict acquit, male female
""")

NEGATIVE_PREFIXES = ("un", "non", "in", "im", "il", "ir", "dis")

# Capitalised, but no names.
CAPITALISED_WORDS = _words("""
    mr mrs ms dr prof professor sir president rep sen gov ex inc ltd ok tv phd ceo id celsius
    fahrenheit internet
""")

IMPLIED_NUMBERS = [
    (word, int(value))
    for value, *words in _groups("""
        1 one single first once, 2 second twice both double couple pair, 3 third triple,
        4 fourth quarter, 5 fifth, 6 sixth, 7 seventh, 8 eighth, 9 ninth, 10 tenth decade,
        11 eleventh, 12 twelfth dozen, 20 twentieth, 25 quarter, 50 half, 100 century
    """)
    for word in words
]

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
