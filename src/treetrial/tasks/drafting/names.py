"""What the names of a planner's columns suggest."""

import re

QUANTITY = (
    r"qty|quantit[yé]\w*|units?|sales|sold|demand|volume|menge|absatz|cantidad|shipped|ordered"
)
ITEM = r"sku|items?|products?|stock ?code|arti[ck]\w+|material|part|ean|upc|gtin"
PLACE = r"stores?|shops?|warehouse|location|site|branch|outlet|depot|plant|dc|filiale"
GROUP = r"dept|department|cat(egor\w+)?|family|group|class|brand|region|state|type|channel|series"
PLANNED = (
    r"promo\w*|\w*holiday\w*|events?|open|closed|discount|mark ?down\d*|snap|campaign|deal|display"
    r"|activity|offer"
)
# A file may have future rows for these, but they were measured afterwards.
OBSERVED = (
    r"temp\w*|rain\w*|precip\w*|weather|humid\w*|wind\w*|cpi|unemployment|fuel|oil|customers"
    r"|traffic|visitors"
)
CALENDAR = r"day ?of ?(week|month|year)|week ?day|wday|dow|day|week|month|quarter|year"
SETTINGS = {
    "service": r"service( level)?",
    "lead_time": r"lead( ?time)?( in)?( (day|week|month|period)s?)?|lt",
    "review": r"review( period)?( (day|week|month|period)s?)?",
    "pack": r"(case )?pack( size| qty| quantity)?|case (size|qty)|order multiple",
    "minimum": r"moq|min(imum)?( order)?( qty| quantity)?",
    "on_hand": r"(current |closing )?(stock|inventory)( level| qty)?|(\w+ )?on hand|soh",
    "on_order": r"(qty |units |stock )?on order|in transit|open (orders?|po)",
}


def words(name: object) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", str(name)).lower().strip()


def says(name: object, pattern: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", words(name)))


def setting_of(name: object) -> str | None:
    """The order setting that a column of this name would hold."""
    return next((key for key, each in SETTINGS.items() if re.fullmatch(each, words(name))), None)
