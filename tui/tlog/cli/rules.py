"""`tlog rules`: see the rules in force, and check packs."""

from __future__ import annotations

import json
import textwrap
from collections import Counter
from collections.abc import Iterator

import click

from tlog.cli.options import rules_option
from tlog.errors import TlogError
from tlog.rules import Advice, Format, Phrase, Signature, load_rules
from tlog.rules.model import Rule
from tlog.text import inert
from tlog.words import counted

_NOUNS = {Signature: "signature", Format: "format", Phrase: "phrase", Advice: "advice rule"}


@click.group()
def rules() -> None:
    """List, show and check the rules that recognise errors and rank labels.

    \b
    Example:
      tlog rules show autograd.leaf-inplace
    """


@rules.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print every field, as JSON.")
@rules_option
def list_rules(as_json: bool, packs: tuple[str, ...]) -> None:
    """List the signatures, label formats, phrases and advice in force.

    Those of the highest priority come first.

    \b
    Example:
      tlog rules list | grep nccl
    """
    rule_set = load_rules(packs)
    if as_json:
        listing = {
            "schema": 1,
            "signatures": [_fields(signature) for signature in rule_set.signatures],
            "formats": [_fields(label) for label in rule_set.formats],
            "phrases": [_fields(phrase) for phrase in rule_set.phrases],
            "advice": [_fields(each) for each in rule_set.advice],
        }
        click.echo(json.dumps(listing, indent=2))
        return
    rows = [(each.id, each.role.value, each.title) for each in rule_set.signatures]
    rows += [(each.id, "format", f"{each.layer.value} layer") for each in rule_set.formats]
    rows += [(each.id, "phrase", each.means) for each in rule_set.phrases]
    rows += [(each.id, "advice", f"for {', '.join(each.subjects)}") for each in rule_set.advice]
    width = max((len(id) for id, _, _ in rows), default=0)
    for id, kind, title in rows:
        click.echo(inert(f"{id:{width}}  {kind:8}  {title}"))


@rules.command()
@click.argument("id")
@rules_option
def show(id: str, packs: tuple[str, ...]) -> None:
    """Show one rule in full, and where it is defined.

    \b
    Example:
      tlog rules show cuda.out-of-memory
    """
    everything = load_rules(packs).every
    found = [rule for rule in everything if rule.id == id]
    if not found:
        from tlog.rules.pack import unknown

        raise TlogError(unknown("rule", id, [rule.id for rule in everything]))
    click.echo("\n\n".join("\n".join(map(inert, _describe(rule))) for rule in found))


@rules.command()
@click.argument("named", metavar="[PACK]...", nargs=-1, type=click.Path(readable=False))
@rules_option
def check(named: tuple[str, ...], packs: tuple[str, ...]) -> None:
    """Check packs: their keys, patterns, hints and examples.

    Your own and your project's packs are always checked; with no PACK, the built-in ones too.
    Exits 2 with the file, line and reason of the first fault.

    \b
    Example:
      tlog rules check .tlog/rules/cluster.yaml
    """
    from tlog.matching.scanner import compile_patterns
    from tlog.rules.check import check_pack
    from tlog.rules.lookup import built_in_packs, combine, user_packs

    built_in, users = built_in_packs(), user_packs(packs + named)
    for pack in [] if named else built_in:
        check_pack(pack)
    rule_set = combine(built_in, users)
    rule_set.matches("")  # compiles the patterns together, as the scan below does
    compile_patterns([pattern for _, pattern in rule_set.scan_patterns])
    checked = [(pack.file, [pack]) for pack in users]
    for name, group in checked if named else [("built-in packs", built_in), *checked]:
        kinds = Counter(type(rule) for pack in group for rule in pack.rules)
        counts = [(kinds[kind], noun) for kind, noun in _NOUNS.items()]
        counts.append((sum(len(pack.disable) for pack in group), "disabled rule"))
        holds = ", ".join(counted(number, noun) for number, noun in counts if number)
        click.echo(inert(f"{name}: ok ({holds or 'empty'})"))


def _fields(rule: Rule) -> dict[str, str | int | list[str]]:
    fields: dict[str, str | int | list[str]] = {"id": rule.id}
    if isinstance(rule, Signature):
        fields |= {
            "title": rule.title,
            "role": rule.role.value,
            "traits": sorted(trait.value for trait in rule.traits),
            "hint": rule.hint,
            "action": rule.action.value,
            "next": rule.next,
            "match": list(rule.match),
            "capture": list(rule.capture),
        }
    elif isinstance(rule, Advice):
        fields |= {
            "for": list(rule.subjects),
            "when": [f"{each.key}: {each.value}" for each in rule.when],
            "unless": [f"{each.key}: {each.value}" for each in rule.unless],
            "hint": rule.hint,
            "action": rule.action.value if rule.action else "",
            "next": rule.next,
            "notice": rule.notice,
        }
    elif isinstance(rule, Format):
        fields |= {"layer": rule.layer.value, "match": [rule.match]}
    else:
        fields |= {"means": rule.means, "title": rule.title, "hint": rule.hint}
        fields |= {"match": list(rule.match)}
    if not isinstance(rule, Advice):
        fields |= {"examples": list(rule.examples), "counterexamples": list(rule.counterexamples)}
    return fields | {"file": rule.origin.file, "line": rule.origin.line}


def _describe(rule: Rule) -> Iterator[str]:
    fields = _fields(rule)
    fields["defined in"] = f"{fields.pop('file')}:{fields.pop('line')}"
    for name, value in fields.items():
        if isinstance(value, list):
            lines = [line for text in value for line in text.split("\n")]
        else:
            lines = [str(value)]
            if name in ("hint", "next", "notice"):
                lines = textwrap.wrap(lines[0], 63, break_on_hyphens=False)
        for number, line in enumerate(lines):
            yield f"{'' if number else name:17}{line}"
