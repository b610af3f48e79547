"""junit.xml: a suite for each target, a case for each gate. It agrees with the exit code."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from auditor.reports import wording
from auditor.reports.characters import plain
from auditor.reports.fault_lines import fault_lines
from auditor.reports.record import Report, Target

# Inconclusive is an error and not a skip, because CI systems show a skip as green.
_TAGS = {"fails": "failure", "inconclusive": "error"}


def junit_xml(report: Report, *, quote_texts: bool) -> str:
    root = Element("testsuites", name="text-auditor", time=f"{report.seconds:.3f}")
    root.extend([_suite(report, target, quote_texts) for target in report.targets])
    if not report.targets:
        suite = SubElement(root, "testsuite", name="audit")
        _completion(suite, wording.stop_notice(report))
    return _document(root, wording.SIGNATURE)


def unfinished_xml(reason: str, signature: str) -> str:
    """For an audit that has no report."""
    root = Element("testsuites", name="text-auditor")
    _completion(SubElement(root, "testsuite", name="audit"), f"The audit did not finish. {reason}")
    return _document(root, signature)


def _document(root: Element, signature: str) -> str:
    for group in (root, *root):
        for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            group.set(total, str(len(group.findall(f".//{tag}"))))
    indent(root)
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<!-- {signature} -->\n'
    return f"{head}{tostring(root, encoding='unicode')}\n"


def _suite(report: Report, target: Target, quote_texts: bool) -> Element:
    suite = Element("testsuite", name=plain(target.name), skipped="0")
    suite.set("timestamp", plain(report.started[:19]))
    suite.set("time", f"{report.seconds / len(report.targets):.3f}")
    lines = [wording.verdict(report, target), *wording.warnings(report)]
    lines += [f"{heading}: {line}" for heading, line in wording.facts(report, target)]
    for fault in fault_lines(report, target, quote_texts=quote_texts):
        lines += [f"Fault: {fault.claim}", *([f"  {fault.quote}"] if fault.quote else [])]
    details = "\n".join(map(plain, [*lines, wording.NO_PROOF]))
    _completion(suite, wording.stop_notice(report) or target.problem)
    for gate in target.gates:
        _case(suite, gate.name, gate.result, gate.explanation)
    for failure in suite.iter("failure"):
        failure.text = f"{failure.text}\n\n{details}"
    SubElement(suite, "system-out").text = details
    return suite


def _completion(suite: Element, problem: str | None) -> None:
    result = "inconclusive" if problem else "holds"
    _case(suite, "audit completes", result, problem or "The audit completed.")


def _case(suite: Element, name: str, result: str, explanation: str) -> None:
    case = SubElement(suite, "testcase", name=plain(name), classname=suite.attrib["name"], time="0")
    if result in _TAGS:
        child = SubElement(case, _TAGS[result], message=plain(explanation), type=result)
    else:
        child = SubElement(case, "system-out")
    child.text = plain(explanation)
