"""The explorer. Each part imports only from those before it.

keys.py         every screen's keys
background.py   work in threads
model/          what the log screen shows, and where the user is
draw/           colours, and lines as rows of text
widgets/        the parts of screens
screens/        pages, then the log screen, then the runs browser
actions/        the log screen's `action_` methods, by subject
explorer.py     the application
"""
