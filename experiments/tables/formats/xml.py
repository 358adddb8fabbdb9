"""Parses simple XML, in which an element's attributes and children are its named values."""

from collections import defaultdict
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from steelyard.core.errors import InputError
from steelyard.core.wording import some
from steelyard.experiments.tables.formats.document import TWICE, Parsed, Record, name_key
from steelyard.experiments.tables.request import Request


def parse(text: str, file: str, request: Request) -> Parsed:
    try:
        root = fromstring(text.lstrip())
    except DefusedXmlException:
        raise InputError(
            f"{file} declares XML entities, which are not read. Write their values out."
        ) from None
    except ParseError as error:
        raise InputError(f"{file} is not valid XML: {error}. Check its tags and quotes.") from None
    if "office:spreadsheet" in root.tag or "opendocument" in root.tag:
        raise InputError(f"{file} is a spreadsheet saved as XML. Save it as xlsx or ods.")
    notes = _inherit(root, file)
    return Parsed(_value(root, request), notes)


def _inherit(root: Element, file: str) -> list[str]:
    """Give each element what it lacks of the one that its ParentName names, and drop the abstract ones."""
    parents = {element.get("Name"): element for element in root if element.get("Name")}
    missing = []

    def complete(element: Element) -> Element:
        if name := element.attrib.pop("ParentName", None):
            if name in parents:
                _merge(element, complete(parents[name]))
            else:
                missing.append(name)
        return element

    abstract = [each for each in root if complete(each).get("Abstract", "").lower() == "true"]
    for element in abstract:
        root.remove(element)
    notes = []
    if abstract:
        notes.append(f"{file}: skipped as abstract: {some([each.get('Name') for each in abstract], 5)}.")
    if missing:
        notes.append(
            f"{file}: nothing is inherited from parents in other files: {some(sorted(set(missing)), 5)}."
        )
    return notes


def _merge(child: Element, parent: Element) -> None:
    own = {element.tag: element for element in child}
    inherited = [element for element in parent if element.tag == "li" or element.tag not in own]
    for element in parent:
        if (
            element.tag != "li"
            and element.tag in own
            and own[element.tag].get("Inherit", "").lower() != "false"
        ):
            _merge(own[element.tag], element)
    child[:0] = inherited


def _value(element: Element, request: Request) -> Any:
    tag = _local(element.tag)
    text = (element.text or "").strip()
    attributes = {name: value for name, value in element.items() if "}" not in name and name != "Inherit"}
    if len(element) == 0:
        if not attributes or (text and request.param(tag)):
            return text or None
        if set(map(str.lower, attributes)) == {"value"}:
            return next(iter(attributes.values()))
        return attributes | ({"value": text} if text else {})
    members = defaultdict(list)
    for child in element:
        name, value = _member(child, request)
        members[name].append(value)
    if len(members) == 1 and not attributes:
        ((name, items),) = members.items()
        are_values = not any(isinstance(item, dict) for item in items)
        if name == "li" or (are_values and (items[1:] or request.wants_list(tag))):
            return items
    record: Record = dict(attributes)
    for name, values in members.items():
        # Even one element is a list of rows, if it has a name and its parent is there only to hold such.
        is_holder = (len(members) == 1 or tag.lower() == f"{name}s".lower()) and not name_key(attributes)
        is_row = is_holder and isinstance(values[0], dict) and name_key(values[0])
        record[name] = TWICE if name in record else values if values[1:] or is_row else values[0]
    return record


def _member(child: Element, request: Request) -> tuple[str, Any]:
    """Return a child's name and value. <stat name="hp" value="30"/> is taken as <hp>30</hp>."""
    value = _value(child, request)
    if isinstance(value, dict) and len(child) == 0 and not request.param("value"):
        pair = {name.lower(): each for name, each in value.items()}
        if pair.keys() in ({"name", "value"}, {"key", "value"}, {"id", "value"}):
            content = pair.pop("value")
            return pair.popitem()[1], content
    return _local(child.tag), value


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]
