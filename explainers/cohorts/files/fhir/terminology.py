"""The LOINC, SNOMED CT and NCI Thesaurus codes that the reader knows."""

SENTINEL_NODES = "92832-5"
REGIONAL_NODES = "21893-3"
MACROMETASTATIC_NODES = "85343-2"
MICROMETASTATIC_NODES = "85344-0"
TUMOUR_SIZE = frozenset({"21889-1", "33728-7"})

# Observation codes that are read wherever a schema declares the key.
EQUIVALENT_CODES = {
    "44648-4": ("C18000", "33732-9", "21858-6", "372276001"),  # histologic grade
    "85337-4": ("40556-3",),  # oestrogen receptor by immune stain, in any tissue
    "85339-0": ("40557-1",),  # progesterone receptor, likewise
    REGIONAL_NODES: ("443527007",),
}

# Observation.code -> the TNM axis ("S" is the stage group) and the prefix that the code implies.
STAGING_CODES = {
    code: (axis, prefix)
    for axis, prefix, codes in (
        ("T", "p", "384625004 21899-0"),
        ("T", "c", "399504009 21905-5"),
        ("T", "", "78873005 21911-3"),
        ("N", "p", "371494008 21900-6"),
        ("N", "c", "399534004 21906-3"),
        ("N", "", "277206009 21912-1"),
        ("M", "p", "371497001 21901-4"),
        ("M", "c", "399387003 21907-1"),
        ("M", "", "277208005 21913-9"),
        ("S", "p", "399588009 21902-2"),
        ("S", "c", "399537006 21908-9"),
        ("S", "", "399390009 21914-7"),
    )
    for code in codes.split()
}

# A coded value's meaning, which outranks its display: that may be absent or in any language.
ANSWERS = {
    code: text
    for text, codes in {
        "Positive": "LA6576-8 10828004",
        "Negative": "LA6577-6 260385009",
        "unknown": "261665006 1220561009 1155705000 1228845001 384668003 not-applicable UNK",
        "Grade 1": "1155701009 1228848004 369790002 54102005",
        "Grade 2": "1155703007 1228850007 369791003 1663004 LA27824-4",
        "Grade 3": "1155704001 1228851006 369792005 61026006",
        "Low": "1155708003",
        "Intermediate": "1286893008",
        "High": "1155707008",
        "pTX": "1228950008",
        "pT0": "1228951007",
        "pTis": "1228953005",
        "pT1": "1228957006",
        "pT1mi": "1228958001",
        "pT1a": "1228959009",
        "pT1b": "1228962007",
        "pT1c": "1229846008",
        "pT2": "1229852009",
        "pT3": "1229859000",
        "pT4": "1229864001 1229865000 1229866004 1229867008 1229868003",
        "pNX": "1229945006",
        "pN0": "1229947003 1229949000 1229950000",
        "pN1": "1229951001",
        "pN1mi": "1229952008",
        "pN1a": "1229954009 1229953003",
        "pN1b": "1229955005",
        "pN1c": "1229956006",
        "pN2": "1229957002",
        "pN2a": "1229959004",
        "pN2b": "1229960009",
        "pN3": "1229962001",
        "pN3a": "1229963006",
        "pN3b": "1229964000",
        "pN3c": "1229965004",
        "M0": "1229901006 1229902004 1352512001 30893008",
        "M1": "1229903009 1229916009 1352513006",
        "Stage 0": "1222605001",
        "Stage I": "1222723001 1222724007 1222728005",
        "Stage II": "1222765007 1222766008 1222769001",
        "Stage III": "1222801008 1222802001 1222805004 1222806003",
        "Stage IV": "1222837003 1222838008 1222841004 1222842006",
    }.items()
    for code in codes.split()
}

BREAST_CANCERS = frozenset({"254837009", "353431000119107"})
# Secondary malignant neoplasm: of any site, bone, liver, lung and brain.
SECONDARY_CANCERS = frozenset({"128462008", "94222008", "94381002", "94391008", "94225005"})
ICD_SYSTEM_OIDS = ("2.16.840.1.113883.6.3", "2.16.840.1.113883.6.90", "2.16.840.1.113883.6.103")
Y_SYMBOL = "59479-6"  # the y prefix of TNM, as an observation of its own
INTERPRETATIONS = {"POS": "Positive", "NEG": "Negative"}
BREAST_OPERATIONS = frozenset({"392021009", "64368001", "172043006"})
BREAST_SITES = frozenset({"80248007"})
ANTICANCER_TREATMENTS = frozenset({"367336001", "1217123003", "385798007", "33195004"})
NEOADJUVANT = frozenset({"373847000", "400001000004103"})
ADJUVANT = "373846009"
PATHOLOGY_METHODS = frozenset({"24419-4", "104157003"})
CLINICAL_METHODS = frozenset({"18748-4", "29544-4", "363679005", "5880005", "imaging", "exam"})
