"""`suspkin reproduce`: the MACT paper's experiments."""

from __future__ import annotations

import argparse

from suspkin_ros.cli.outputs import add_output_folder
from suspkin_ros.common.guard import claim
from suspkin_ros.reports.paper import save_findings
from suspkin_ros.studies.reproduce import EXPERIMENTS, INTRODUCTION, reproduce


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add_output_folder(parser, "runs/reproduce")


def run(arguments: argparse.Namespace) -> None:
    """Run the experiments, print each claim's verdict, and write the results."""
    plots = (f"{name}.png" for name in EXPERIMENTS)
    claim("results.json", "report.html", *plots, within=arguments.output)
    findings = reproduce()
    report = save_findings(findings, INTRODUCTION, arguments.output)
    for finding in findings.values():
        for item in finding.claims:
            print(f"{item.paper}\n    {item.verdict}: {item.here}")
    print(f"Report: {report}")
