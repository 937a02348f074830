// Reporting what a person does.
function watchUser() {}
