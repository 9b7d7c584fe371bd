"""The processes that a template may name."""

from feedport.ledger.activity import Activity
from feedport.ledger.enrolment import Enrolment
from feedport.ledger.process import Process

PROCESSES: dict[str, type[Process]] = {Activity.name: Activity, Enrolment.name: Enrolment}
