"""A class at a glance, from the records that its learners handed in."""
