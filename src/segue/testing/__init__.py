"""Tests a flow from pytest, or from any other Python."""

from segue.scenarios.files import Scenario, load_scenarios
from segue.testing.result import Result
from segue.testing.scripted import ScriptedModel
from segue.testing.tester import FlowTester

__all__ = ["FlowTester", "Result", "Scenario", "ScriptedModel", "load_scenarios"]
