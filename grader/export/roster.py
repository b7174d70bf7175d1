"""Finds each submission's row in a gradebook. Where there is doubt it finds none, and says why."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

from msgspec import Struct

from grader.export.gradebook import Gradebook, Person
from grader.model.submission import Receipt, fold

# These LMSs name downloads by numbers of their own, which can equal somebody else's id by chance.
OWN_NUMBERS = ("Moodle", "Brightspace")


class Roster(Struct, frozen=True):
    rows: dict[str, list[Person]]  # by student; a team has several
    absent: list[Person]  # handed nothing in
    by_name: list[str]  # students who were matched by name alone
    doubts: list[str]


def join(receipts: list[Receipt], source: str, gradebook: Gradebook, told: dict[str, str]) -> Roster:
    """`source` is the format of the download. `told` has the gradebook ids that a person entered."""
    native = source == gradebook.lms and source != "Brightspace"
    people = gradebook.people
    by_any_id = _index(people, lambda person: map(fold, person.ids))
    by_id = _index(people, lambda person: map(fold, person.ids[:1])) if native else by_any_id
    by_name = _index(people, lambda person: [_words(person.name)])
    by_group = _index(people, lambda person: [fold(person.group)])
    # A download leaves out of a group's name what a file's name cannot hold.
    by_cleaned_group = _index(people, lambda person: [_cleaned(person.group)])
    by_rough = _index(people, lambda person: map(_roughly, [*person.ids, person.name]))
    namesakes = Counter(_words(receipt.name or receipt.student) for receipt in receipts)

    def find(receipt: Receipt) -> tuple[list[Person], list[Person], bool]:
        """Return the rows that are the student's, those that might be, and whether a name decided."""
        if receipt.student in told:
            found = by_any_id.get(fold(told[receipt.student]), [])
            return (found, [], False) if len(found) == 1 else ([], found, False)
        name = _words(receipt.name or receipt.student)
        doubted: list[Person] = []
        for each in (receipt.student, *receipt.aliases):
            found = by_id.get(fold(each), [])
            if source in OWN_NUMBERS and each == receipt.student and receipt.name:
                doubted, found = (
                    found,
                    [person for person in found if _agree(name, _words(person.name), native)],
                )
            elif not native and each == receipt.student:
                doubted, found = found, [person for person in found if _may_be(receipt, person, source)]
            if found:
                return (found, [], False) if len(found) == 1 else ([], found, False)
        if native:
            # Moodle names a team's one copy by the group's id.
            if team := by_group.get(fold(receipt.name)) or by_cleaned_group.get(_cleaned(receipt.name)):
                return (team, [], True) if len({person.group for person in team}) == 1 else ([], team, False)
        elif source != "Gradescope":
            # Some sites put a username before the name.
            first, _, rest = receipt.name.partition(" ")
            if found := [
                person
                for person in by_id.get(fold(first), [])
                if _agree(_words(rest), _words(person.name), True)
            ]:
                return (found, [], False) if len(found) == 1 else ([], found, False)
            if found := by_name.get(name, []):
                return (found, [], True) if len(found) == namesakes[name] == 1 else ([], found, False)
        rough = [
            by_rough.get(_roughly(each), []) for each in (receipt.student, *receipt.aliases, receipt.name)
        ]
        return [], doubted or next(filter(None, rough), []), False

    roster = Roster({}, [], [], [])
    accounted: set[int] = set()
    for receipt in receipts:
        sure, near, named = find(receipt)
        accounted.update(person.row for person in sure + near)
        who = f'"{receipt.student}"' + (f" ({receipt.name})" if receipt.name else "")
        if sure:
            roster.rows[receipt.student] = sure
            roster.by_name.extend([receipt.student] if named else [])
        elif near:
            rows = " and ".join(
                f"row {p.row + 1} ({', '.join([*p.ids[:3], p.name]).strip(', ')})" for p in near[:3]
            )
            roster.doubts.append(f"{who} is a near match for {rows} of the gradebook, and was not filled in.")
        else:
            roster.doubts.append(f"{who} is not in the gradebook.")
    roster.absent.extend(person for person in people if person.row not in accounted)
    return roster


def _index(
    people: list[Person], keys: Callable[[Person], Iterable[Hashable]]
) -> dict[Hashable, list[Person]]:
    index = defaultdict(list)
    for person in people:
        for each in set(filter(None, keys(person))):
            index[each].append(person)
    return index


def _words(name: str) -> frozenset[str]:
    """The order of given and family names is a setting of each site."""
    return frozenset(re.findall(r"[^\W_]+", re.sub("['\u2019]", "", fold(name))))


def _cleaned(group: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", fold(group)))


def _may_be(receipt: Receipt, person: Person, source: str) -> bool:
    """Say whether a row is the student's, when it has their LMS's number but comes from somewhere else."""
    if source == "Canvas" and receipt.name and person.name:  # Its names are run together: "leesam".
        return any(_roughly(word) in _roughly(receipt.name) for word in _words(person.name) if word[1:])
    return source not in OWN_NUMBERS


def _agree(one: frozenset[str], other: frozenset[str], if_unknown: bool) -> bool:
    """A download may add a team or a username to a name, and a legacy encoding may garble its accents."""
    if not one or not other:
        return if_unknown
    plain, other_plain = ({word for word in name if word.isascii()} for name in (one, other))
    garbled = plain != one and other_plain != other and plain <= other
    return one <= other or other <= one or (garbled and if_unknown)


def _roughly(text: str) -> str:
    """Drop what spreadsheets and people drop: leading zeros, accents, punctuation, an address's domain."""
    letters = unicodedata.normalize("NFD", fold(text).partition("@")[0].removesuffix(".0"))
    return "".join(sorted(re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", letters)))).lstrip("0")
