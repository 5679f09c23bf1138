"""A veterinary practice."""

from support import Row, row, server

ANIMALS = {
    "985-114": {"name": "Biscuit", "species": "dog", "kg": 27, "household": 731, "on": "MELX"},
    "985-362": {"name": "Pilot", "species": "cat", "kg": 5.4, "household": 731, "on": None},
    "985-407": {"name": "Juniper", "species": "rabbit", "kg": 2.3, "household": 208, "on": "ENRO"},
    "985-659": {"name": "Moss", "species": "dog", "kg": 19, "household": 466, "on": "PHEN"},
}
HOUSEHOLDS = {
    731: {"owner": "Carys Abiodun", "owes": 142, "reminded": False, "usual_vet": "hk"},
    208: {"owner": "Emeric Strand", "owes": 0, "reminded": False, "usual_vet": "rto"},
    466: {"owner": "Noor Valcourt", "owes": 385, "reminded": True, "usual_vet": "rto"},
}
VETS = {
    "hk": {"name": "Dr Hana Kowalczyk", "extension": 214, "day_off": "Wednesday"},
    "rto": {"name": "Dr Rui Tavares", "extension": 239, "day_off": "Friday"},
}
DRUGS = {
    "MELX": {"name": "meloxicam", "packs_in_stock": 36, "price": 18.5},
    "ENRO": {"name": "enrofloxacin", "packs_in_stock": 12, "price": 24},
    "PHEN": {"name": "phenobarbital", "packs_in_stock": 58, "price": 41},
}


def search_patients(query: str) -> list[Row]:
    """Find animals by name or by species. Returns their microchip numbers."""
    return [
        {"chip": chip, "name": animal["name"]}
        for chip, animal in ANIMALS.items()
        if query.lower() in f"{animal['name']} {animal['species']}".lower()
    ]


def patient_chart(chip: str) -> Row:
    """An animal's chart: weight, household and current medication."""
    chart = dict(row(ANIMALS, chip, "No animal with chip {}."))
    chart["medication"] = chart.pop("on")
    return chart


def get_household(number: int) -> Row:
    """Client record."""
    pets = [animal["name"] for animal in ANIMALS.values() if animal["household"] == number]
    return row(HOUSEHOLDS, number, "Household {} not found") | {"pets": pets}


def staff_lookup(initials: str) -> Row:
    """Look up a vet by initials."""
    return row(VETS, initials.lower(), "No member of staff '{}'.")


def formulary(drug_code: str) -> Row:
    """Name, stock and price per pack of a medicine."""
    return row(DRUGS, drug_code, "{} is not in the formulary.")


def send_payment_reminder(number: int) -> str:
    """Email a household about its unpaid balance."""
    row(HOUSEHOLDS, number, "Household {} not found")["reminded"] = True
    return "Reminder sent."


def record_weight(chip: str, kg: float) -> str:
    """Save a new weight on an animal's chart."""
    row(ANIMALS, chip, "No animal with chip {}.")["kg"] = kg
    return f"Saved: {kg} kg."


READS = [search_patients, patient_chart, get_household, staff_lookup, formulary]
WRITES = [send_payment_reminder, record_weight]
mcp = server("vet", READS, WRITES)

if __name__ == "__main__":
    mcp.run()
