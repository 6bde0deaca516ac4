"""The words and abbreviations with which people head columns."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _by_spelling(groups: str) -> dict[str, str]:
    """From "amount=amt": each later spelling, mapped to the first. An underscore stands for a space."""
    split = (group.split("=") for group in groups.split())
    return {short: full.replace("_", " ") for full, *shorts in split for short in shorts}


# Only those with one usual meaning: "min", "app" and "comp" have several.
ABBREVIATIONS = _by_spelling("""
    account=acct=acc address=addr amount=amt average=avg=ave balance=bal change=chng=chg count=cnt=ct
    customer=cust date=dt department=dept distance=dist duration=dur education=educ=edu employee=emp
    estimated=est frequency=freq hours=hrs household=hh income=inc international=intl km=kms length=len
    maximum=max messages=msgs minutes=mins months=mths=mos number=num=nbr=nb=nr order=ord orders=ords
    payment=pmt=pymt payments=pmts percent=pct=perc=prc previous=prev product=prod products=prods
    purchase=purch quantity=qty revenue=rev service=svc=serv spend=mnt square_feet=sqft temperature=temp
    total=tot=ttl transaction=txn=trx=trans=tx transactions=txns=trxs utilization=util value=val
    voicemail=vmail volume=vol weeks=wks weight=wt=wgt year=yr years=yrs evening=eve month=mth=mon
""")
ACRONYMS = word_set("""
    adr aov arpu arr atm bmi clv cltv cpa cpc cpu crm csat ctr cvr dsl eur fico gb gbp gdp gmv gpa hp hr id iq
    ltv mb mp mpg mrr nps os pc pos ram rfm roi rpm sms ssd tv uah uk usa usd vat vip
""")
# A longer word is known by its vowels. One this short could as well be an abbreviation.
SHORT_WORDS = word_set("""
    a ad ads age ago aid air all and any app are art as at bad bag bar bed bid big box bus buy by cap car cat
    cm cup cut day did do dog due eat end eye fan far fat fee few fit for fun gap gas get gym has hit hot how
    ice if in is it job key kg kid km law log lot low man map men mid min mix my net new no non not now of
    off oil old on one or our out own pay per pet raw red run sea set sex six spa sum tax tea ten the tip to
    top toy two up use via vs war was way web win yes you zip act add arm ask bay boy dry eco egg era fix fly
    fur gin go gum ham hat hub ink jam jet lab leg let lid me mom nut odd opt pan pen pie pot pub rib rum
    say see sit ski sky son soy sun try van wet who why wax zoo
""")
PREPOSITIONS = word_set("at by for from in of on per since to until via with")
PERIODS = {"d": "day", "w": "week", "m": "month", "y": "year"}
UNITS = word_set("days weeks months years hours minutes seconds km kg cm inches usd eur gbp uah")
# Units that tell what is measured where the header names only the thing: "camera MP".
MEASURED_IN = {"mp": "resolution", "mah": "capacity", "kwh": "energy", "gb": "", "mb": "", "mm": ""}
# Nouns that can be high or low. So can most that end as "duration", "density" and "distance" do.
AMOUNTS = word_set("""
    advance age altitude amount arrears average balance bill bonus budget capital cash charge cost count
    credit debt delay demand deposit depth discount earning energy engagement equity expense fare fee fuel
    gain growth height horsepower income index interest length level limit load loan loss loyalty margin
    mean memory mileage number outlay pay payment percent power premium pressure price profit purchase
    rainfall range rank rate rating ratio rent return revenue risk salary sale saving score share size speed
    spend spending spent storage stress tax temperature tenure time tip total traffic trust turnover usage
    use value volume wage wealth weight width yield
""")
STATISTICS = word_set("average mean median total maximum minimum")
PEOPLE = word_set("adult baby child children dependent kid people person teen")
# Things of which there are many or few. Of anything else there is a high or a low amount.
COUNTABLE = PEOPLE | word_set("""
    account bath bathroom bed bedroom bid booking call card claim click company complaint contact coupon day
    deal device download email flight floor follower friend guest hour inquiry item like line loan login
    member message minute month night order page pageview post product project referral return review ride
    room seat session stay ticket transaction trip unit user view visit week year
""")
# The parts into which a header written without breaks, such as "creditlimit", may be taken.
COMMON = (
    COUNTABLE
    | STATISTICS
    | word_set("""
    active advance age amount annual area balance basket bill cash charge cost count credit customer daily
    date debt discount distance duration education family fee first frequency gender gross height home house
    household income last length level limit monetary monthly net number online payment price profit purchase
    quantity rate rating ratio recency revenue salary sale satisfaction score size spend spent status store
    tax tenure time type usage value web weekly weight yearly
""")
)
# Real words that look like two of those.
UNBROKEN = word_set("bathroom bedroom household pageview weekday daytime network online homepage storeroom")
