"""Lesson 10's worked examples, as turns: the user's, the model's, the user's and so on."""

# The same turns open every request, so an engine reads them only once.
EXAMPLES = [
    "Depot 7 has 14 vans and 9 trucks. A van holds 35 crates, and a truck holds 20 more than twice "
    "that. If the trucks are 60% full, how many crates are on them?",
    "THINK: I need the crates on the trucks only.\n"
    "FUNCTION_CALL: calculate|truck_holds = 2 * 35 + 20; on_trucks = 9 * truck_holds * 60 / 100",
    "RESULT: 486",
    "FINAL_ANSWER: [486]",
    "Total the character codes of OK.",
    "THINK: First I need the list of codes.\nFUNCTION_CALL: strings_to_chars_to_int|OK",
    "RESULT: [79, 75]",
    "THINK: Now I add up that list.\nFUNCTION_CALL: add_list|[79, 75]",
    "RESULT: 154",
    "FINAL_ANSWER: [154]",
    "Who built the harbour?",
    "FALLBACK: That asks for a name, and I only work with numbers.",
    "After a refill of 45 litres a tank holds 325. How many 25-litre drums would the old oil need?"
    "\n\nFollow this method:\nBefore the refill it held 325 - 45 = n1 litres. That is n1 / 25 = n2 "
    "drums, and we round up.",
    "THINK: The method finds the old oil, then the drums.\n"
    "FUNCTION_CALL: calculate|n1 = 325 - 45; n2 = n1 / 25; drums = ceil(n2)",
    "RESULT: 12",
    "FINAL_ANSWER: [12]",
]

CHECK_EXAMPLE = [
    EXAMPLES[0],
    "CHECK: The question asks for the crates on the trucks, so the depot's number and the 14 vans "
    "do not matter. First, we find what one truck holds: 2 * 35 + 20 = 90 crates. Next, the 9 "
    "trucks hold 9 * 90 = 810 crates. They are 60% full, so they carry 810 * 0.6 = 486 crates.\n"
    "FINAL_ANSWER: [486]",
]
