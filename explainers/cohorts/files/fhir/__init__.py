"""One patient from HL7 FHIR resources, such as an mCODE bundle."""
