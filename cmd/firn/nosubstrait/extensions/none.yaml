# substrait-go sets its collection up only when it loads a file.
urn: extension:firn:none
