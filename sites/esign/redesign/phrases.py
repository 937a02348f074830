"""Other words for what the site says, and words that only look like them."""

REWORDED = {
    "Dashboard": ("Home", "Overview"),
    "Requests": ("Signature requests", "All requests", "Agreements"),
    "New request": ("Create request", "Start a request", "Send for signature"),
    "Contacts": ("People", "Address book", "Your contacts"),
    "Search": ("Find", "Go"),
    "What needs signing?": ("Document details", "The basics"),
    "Who signs it?": ("Recipients", "Add your signers"),
    "How should it go out?": ("Delivery options", "Before you send"),
    "Title": ("Request title", "Subject", "Name of the request"),
    "Document": ("File", "Document to sign", "Upload"),
    "Signer name": ("Recipient name", "Name of signer", "Full name"),
    "Signer email": ("Recipient email", "Signer's e-mail address", "Email"),
    "Message": ("Message to signers", "Note", "Cover message"),
    "Due date": ("Deadline", "Sign by", "Date due"),
    "Send reminders": ("Remind the signers", "Automatic reminders", "Send reminder emails"),
    "Next": ("Continue", "Next step", "Proceed"),
    "Review": ("Review request", "Check and finish", "Preview"),
    "Review and publish": ("Ready to send?", "Check your request"),
    "Publish": ("Publish request", "Send", "Publish now"),
    "Sign": ("Sign now", "Review and sign", "Add my signature"),
    "Sign this document": ("Your signature", "Sign"),
    "Full name": ("Your name", "Your full name", "Signature"),
    "I agree to sign electronically": ("I consent to electronic signing", "I agree to e-sign"),
    "Sign document": ("Sign", "Finish signing", "Confirm signature"),
    "Name": ("Full name", "Contact name"),
    "Email": ("Email address", "E-mail", "Work email"),
    "Company": ("Organisation", "Company name", "Employer"),
    "Relationship": ("Type", "Kind of contact", "Relationship to us"),
    "Save changes": ("Save", "Update contact", "Done"),
    "Cancel": ("Go back", "Never mind"),
}

DECOY_FIELDS = {
    "title": ("Job title", "Title of project", "Internal title"),
    "signer_name": ("Sender name", "Signer nickname", "Witness name"),
    "signer_email": ("Sender email", "Signer backup email", "CC email"),
    "message": ("Internal message", "Message to yourself", "Reminder message"),
    "due_date": ("Start date", "Payment due date", "Expiry date"),
    "reminders": ("Send me reminders", "Do not send reminders", "Send copies"),
    "full_name": ("Witness full name", "Company name", "Full address"),
    "consent": ("I agree to receive offers", "I do not agree to sign electronically"),
    "email": ("Backup email", "Assistant's email", "Email signature"),
    "company": ("Parent company", "Previous company", "Company size"),
    "kind": ("Former relationship", "Relationship owner"),
}

DECOY_BUTTONS = {
    "publish": ("Publish later", "Publish internally", "Save draft", "Publish as template"),
    "sign": ("Sign for someone else", "Sign all documents", "Decline document", "Sign a copy"),
    "contact": ("Save as new", "Save changes everywhere", "Discard changes", "Suggest changes"),
}

TWIN_WORDS = {"request": "quote", "Request": "Quote", "contact": "lead", "Contact": "Lead"}
NEW_REQUIRED = ("Cost centre", "Project code", "Approver")
