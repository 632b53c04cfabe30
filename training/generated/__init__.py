"""Made-up invoices, forms, statements, chats, reports and summaries, in nine languages."""
