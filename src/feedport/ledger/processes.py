"""The processes that a template may name."""

from feedport.ledger.activity import Activity
from feedport.ledger.custom_activity import CustomActivity
from feedport.ledger.enrolment import Enrolment
from feedport.ledger.process import Process

PROCESSES: dict[str, type[Process]] = {process.name: process for process in (Activity, CustomActivity, Enrolment)}
