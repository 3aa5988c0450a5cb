"""Notes that say one thing in many ways, and distinct facts that look like them."""

SLOW_API = """The API is slow.
API response times are high.
Noticed latency on the API endpoint.
The API feels sluggish this morning.
Customers are complaining that the API is slow.
API calls are taking far too long.
The API is crawling again.
Requests to the API take ages to come back.
API latency is through the roof.
A user reported slow responses from the API.
The API is lagging badly.
We are seeing long delays on API requests.
API performance is poor right now.
The API took several seconds to answer a simple request.
Another complaint about the slow API.
Support says the API is responding slowly.
The API is painfully slow today.
High latency on API calls again.
The API keeps us waiting on every request.
API responses are delayed.
The dashboard is stuck waiting on the slow API.
API requests are slower than usual.
Response times from the API have spiked.
The API is taking forever to respond.
Slow API responses were reported by a customer.
API latency spiked again this afternoon.
The API is noticeably laggy.
Calls to the API are dragging.
The API response time is much worse than normal.
Users say the API takes too long to load.
Got a ticket about API slowness.
The API has slowed to a crawl.
API endpoints are responding sluggishly.
There is a lot of lag on the API.
The API is unusually slow to reply.
Elevated API response times were observed.
Clients are waiting a long time for API responses.
The API seems really slow at the moment.
API speed has degraded again.
Every API call is slow right now.
The API is barely responsive.
Latency on the API is well above normal.
A customer wrote in about slow API calls.
API requests hang for seconds before returning.
The API is running slowly again.
We measured very slow API responses.
Slowness on the API is back.
The API answers with a long delay.
API round trips are taking too long.
People are unhappy with how slow the API is.""".splitlines()

ABOUT_THE_API = """The API uses OAuth tokens.
The API is written in Go.
The API is down.
The API returned corrupted data to a customer.
The API documentation is out of date.
The API rate limit is 100 requests a minute.
The API key was leaked in a public repository.
API responses are compressed with gzip.
API requests are logged for thirty days.
The API is fast again.
The API is not slow for enterprise customers.
The website is slow.
The database is slow.
The API is slow because an index is missing on the orders table.
Customers are complaining that the API is expensive.
API response times are shown on the status page.""".splitlines()

BATCH_JOBS = """The weekly batch job started.
Kicked off the batch job for invoices.
The batch job is running on the main cluster.
Batch job finished after three hours.""".splitlines()

JAMMED_PRINTER = """The printer is jammed.
Paper is stuck in the printer again.
The printer has a paper jam.
Another paper jam in the office printer.
The printer jammed halfway through my job.
Had to pull crumpled paper out of the printer.
The printer keeps jamming.
Someone reported a jam in the printer.
The printer ate the paper again.
Printer jam, third time this week.
The printer stopped with a paper jam warning.
Cleared a jam from the printer tray.""".splitlines()

ABOUT_THE_PRINTER = """The printer is on the second floor.
The printer is out of toner.
The printer caught fire.
The printer takes A3 paper.
Paper for the printer is kept in the cupboard.
The scanner is jammed.""".splitlines()
