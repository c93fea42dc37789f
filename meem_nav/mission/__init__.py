"""Goals, and the states between accepting and ending one."""
