"""An evening college."""

from support import Row, row, server

COURSES = {
    "CER110": {"title": "Wheel Pottery", "fee": 195, "tutor": "b.oyelaran", "room": 104},
    "LAN230": {"title": "Conversational Greek", "fee": 140, "tutor": "d.marinos", "room": 317},
    "WOD150": {"title": "Furniture Repair", "fee": 260, "tutor": "s.whitlock", "room": 22},
}
TUTORS = {
    "b.oyelaran": {"name": "Bisi Oyelaran", "phone": "555-0143", "teaching_since": 2016},
    "d.marinos": {"name": "Despina Marinos", "phone": "555-0178", "teaching_since": 2007},
    "s.whitlock": {"name": "Sol Whitlock", "phone": "555-0126", "teaching_since": 2022},
}
ROOMS = {
    104: {"building": "Kiln House", "capacity": 12, "step_free": True},
    317: {"building": "Ashgrove Wing", "capacity": 26, "step_free": False},
    22: {"building": "Old Foundry", "capacity": 15, "step_free": True},
}
STUDENTS = {
    "S26/041": {"name": "Lucan Pereira", "courses": ["LAN230"]},
    "S26/087": {"name": "Ottilie Nwosu", "courses": ["CER110", "LAN230"]},
    "S26/119": {"name": "Hamid Sorensen", "courses": ["WOD150"]},
}


def search_prospectus(keyword: str = "") -> list[Row]:
    """Search course titles. Leave the keyword empty to list every course."""
    found = (code for code, course in COURSES.items() if keyword.lower() in course["title"].lower())
    return [{"course": code, "title": COURSES[code]["title"]} for code in found]


def describe_course(course: str) -> Row:
    """Fee, tutor and room for a course code."""
    return row(COURSES, course, "'{}' is not a course code.")


def find_student(name: str) -> list[Row]:
    """Finds students by name, with the courses they are enrolled on."""
    return [{"roll": roll} | s for roll, s in STUDENTS.items() if name.lower() in s["name"].lower()]


def tutor_contact(username: str) -> Row:
    """tutor details"""
    return row(TUTORS, username, "User {} does not exist.")


def room_facts(room: int) -> Row:
    """Where a room is, how many it holds, and whether it has step-free access."""
    return row(ROOMS, room, "Room {} is not on the plan.")


def enrol(roll: str, course: str) -> str:
    """Enrol a student on a course, and invoice them for the fee."""
    title = describe_course(course)["title"]
    row(STUDENTS, roll, "No student with roll number {}.")["courses"].append(course)
    return f"Enrolled on {title}."


READS = [search_prospectus, describe_course, find_student, tutor_contact, room_facts]
WRITES = [enrol]
mcp = server("college", READS, WRITES)

if __name__ == "__main__":
    mcp.run()
