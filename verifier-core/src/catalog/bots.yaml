# The built-in catalog. docs/bots.md explains each field.
#
# The rows are model-labelled from operators' pages and public lists of July to December 2026.
# No URL was checked live.
#
#   id, operator, category, docs   who the bot is
#   user_agents                    tokens that claim it; no token belongs to two bots
#   signature_agents, ranges, dns  what proves it; never anything that lets a stranger pass for it
#   complete: false                the methods are uncertain or partial, so a miss is never `spoofed`
#   own_device_markers             User-Agent text that shows it runs on a user's own machine
#   appended: true                 a platform adds the token to its customer's text, so it wins
#   robots                         its robots.txt tokens, own first, and which groups it obeys

# Fields that several bots share, merged in with `<<`.
groups:
  google-common: &google-common
    operator: Google
    docs: https://developers.google.com/crawling/docs/crawlers-fetchers/google-common-crawlers
    ranges: [https://developers.google.com/static/crawling/ipranges/common-crawlers.json]
    dns: ["*.googlebot.com"]
  google-special: &google-special
    operator: Google
    docs: https://developers.google.com/crawling/docs/crawlers-fetchers/google-special-case-crawlers
    ranges: [https://developers.google.com/static/crawling/ipranges/special-crawlers.json]
    dns: ["rate-limited-proxy-*.google.com"]
  # Google does not say which fetcher uses which of the next two lists. The split is inferred.
  google-fetcher: &google-fetcher
    operator: Google
    docs: https://developers.google.com/crawling/docs/crawlers-fetchers/google-user-triggered-fetchers
    ranges: [https://developers.google.com/static/crawling/ipranges/user-triggered-fetchers-google.json]
    dns: ["google-proxy-*.google.com"]
    complete: false
    robots: {obeys: never}
  # Anyone can run code at these addresses, so they prove only the platforms that run it.
  google-customer-code: &google-customer-code
    operator: Google
    category: other
    docs: https://developers.google.com/crawling/docs/crawlers-fetchers/google-user-triggered-fetchers
    ranges: [https://developers.google.com/static/crawling/ipranges/user-triggered-fetchers.json]
    dns: ["*.gae.googleusercontent.com"]
    complete: false
    robots: {obeys: never}
  bing: &bing
    operator: Microsoft
    docs: https://www.bing.com/bingbot.htm
    ranges: [https://www.bing.com/toolbox/bingbot.json]
    dns: ["*.search.msn.com"]
  anthropic: &anthropic
    operator: Anthropic
    docs: https://support.claude.com/en/articles/8896518
    ranges: [https://claude.com/crawling/bots.json]
    robots: {obeys: all-groups}
  yandex: &yandex
    operator: Yandex
    docs: https://yandex.com/bots
    dns: ["*.yandex.ru", "*.yandex.net", "*.yandex.com"]
  # Meta publishes no crawler list. The geofeed describes the company's whole network.
  meta: &meta
    operator: Meta
    docs: https://developers.facebook.com/docs/sharing/webmasters/crawler
    ranges: [https://www.facebook.com/peering/geofeed]
    complete: false
  ahrefs: &ahrefs
    operator: Ahrefs
    category: seo
    docs: https://ahrefs.com/robot/
    signature_agents: [https://ahrefs.com]
    ranges: [https://api.ahrefs.com/v3/public/crawler-ip-ranges]
    dns: ["*.ahrefs.com", "*.ahrefs.net"]
    robots: {obeys: all-groups}

# robots.txt tokens that no request carries.
control_tokens:
  - {token: Google-Extended, operator: Google, category: ai-training}
  - {token: Applebot-Extended, operator: Apple, category: ai-training}

bots:
  # Google: common crawlers
  - id: googlebot
    <<: *google-common
    category: search
    user_agents: [Googlebot, Googlebot-Mobile]
    robots: {obeys: all-groups}
  - id: googlebot-image
    <<: *google-common
    category: search
    user_agents: [Googlebot-Image]
    robots: {tokens: [Googlebot-Image, Googlebot], obeys: all-groups}
  - id: googlebot-video
    <<: *google-common
    category: search
    user_agents: [Googlebot-Video]
    robots: {tokens: [Googlebot-Video, Googlebot], obeys: all-groups}
  - id: googlebot-news
    <<: *google-common
    category: search
    user_agents: [Googlebot-News]
    robots: {tokens: [Googlebot-News, Googlebot], obeys: all-groups}
  - id: google-inspectiontool
    <<: *google-common
    category: seo
    user_agents: [Google-InspectionTool]
    robots: {tokens: [Google-InspectionTool, Googlebot], obeys: all-groups}
  - id: google-cloudvertexbot
    <<: *google-common
    category: ai-assistant
    user_agents: [Google-CloudVertexBot]
    robots: {tokens: [Google-CloudVertexBot, Googlebot], obeys: all-groups}
  - id: googleother
    <<: *google-common
    category: other
    user_agents: [GoogleOther]
    robots: {obeys: all-groups}
  - id: googleother-image
    <<: *google-common
    category: other
    user_agents: [GoogleOther-Image]
    robots: {tokens: [GoogleOther-Image, GoogleOther], obeys: all-groups}
  - id: googleother-video
    <<: *google-common
    category: other
    user_agents: [GoogleOther-Video]
    robots: {tokens: [GoogleOther-Video, GoogleOther], obeys: all-groups}

  # Google: special-case crawlers
  - id: adsbot-google
    <<: *google-special
    category: ads
    user_agents: [AdsBot-Google]
    robots: {obeys: own-group}
  - id: adsbot-google-mobile
    <<: *google-special
    category: ads
    user_agents: [AdsBot-Google-Mobile]
    robots: {obeys: own-group}
  - id: mediapartners-google
    <<: *google-special
    category: ads
    user_agents: [Mediapartners-Google]
    robots: {obeys: own-group}
  # Google has documented this one in both groups, and says that it may ignore robots.txt.
  - id: storebot-google
    <<: *google-special
    category: search
    user_agents: [Storebot-Google]
    ranges:
      - https://developers.google.com/static/crawling/ipranges/special-crawlers.json
      - https://developers.google.com/static/crawling/ipranges/common-crawlers.json
    dns: ["rate-limited-proxy-*.google.com", "*.googlebot.com"]
  - id: google-safety
    <<: *google-special
    category: other
    user_agents: [Google-Safety]
    robots: {obeys: never}
  - id: pageburst
    <<: *google-special
    category: ads
    user_agents: [pageburst]
    robots: {obeys: never}
  - id: google-analytics-postbacks
    <<: *google-special
    category: ads
    user_agents: [Google-analytics-postbacks]
    robots: {obeys: never}
  - id: google-calendar-importer
    <<: *google-special
    category: feed
    user_agents: [Google-Calendar-Importer]
    robots: {obeys: never}
  - id: googledocs
    <<: *google-special
    category: other
    user_agents: [GoogleDocs]
    robots: {obeys: never}
  - id: google-edu
    <<: *google-special
    category: other
    user_agents: [Google-Edu]
    robots: {obeys: never}
  - id: playstore-google
    <<: *google-special
    category: other
    user_agents: [PlayStore-Google]
    robots: {obeys: never}

  # Google: agents and fetchers that act for a user
  - id: google-agent
    operator: Google
    category: ai-assistant
    docs: https://developers.google.com/crawling/docs/crawlers-fetchers/google-agent
    user_agents: [Google-Agent]
    signature_agents: [https://agent.bot.goog]
    ranges: [https://developers.google.com/static/crawling/ipranges/user-triggered-agents.json]
    robots: {obeys: never}
  - id: google-gemininotebook
    <<: *google-fetcher
    category: ai-assistant
    user_agents: [Google-GeminiNotebook, Google-NotebookLM]
  - id: google-pinpoint
    <<: *google-fetcher
    category: ai-assistant
    user_agents: [Google-Pinpoint]
  - id: feedfetcher-google
    <<: *google-fetcher
    category: feed
    user_agents: [FeedFetcher-Google]
  - id: googleproducer
    <<: *google-fetcher
    category: feed
    user_agents: [GoogleProducer]
  - id: google-read-aloud
    <<: *google-fetcher
    category: other
    user_agents: [Google-Read-Aloud, google-speakr]
  - id: google-site-verification
    <<: *google-fetcher
    category: other
    user_agents: [Google-Site-Verification]
  - id: google-cws
    <<: *google-fetcher
    category: other
    user_agents: [Google-CWS]
  - id: googlemessages
    <<: *google-fetcher
    category: preview
    user_agents: [GoogleMessages]
  - id: googleimageproxy
    <<: *google-fetcher
    category: preview
    user_agents: [GoogleImageProxy]
  - id: google-web-preview
    <<: *google-fetcher
    category: preview
    user_agents: [Google Web Preview]
  # Lighthouse on a developer's own machine sends this token too.
  - id: chrome-lighthouse
    <<: *google-fetcher
    category: monitoring
    user_agents: [Chrome-Lighthouse]
  # Google has documented this one as a special case and as a fetcher.
  - id: apis-google
    <<: *google-fetcher
    category: other
    user_agents: [APIs-Google]
    ranges:
      - https://developers.google.com/static/crawling/ipranges/user-triggered-fetchers-google.json
      - https://developers.google.com/static/crawling/ipranges/special-crawlers.json
    dns: ["google-proxy-*.google.com", "rate-limited-proxy-*.google.com"]

  # Google: platforms that run a customer's code
  - id: appengine-google
    <<: *google-customer-code
    user_agents: [AppEngine-Google]
    appended: true
  - id: google-apps-script
    <<: *google-customer-code
    user_agents: [Google-Apps-Script]
  - id: google-cloud-tasks
    <<: *google-customer-code
    user_agents: [Google-Cloud-Tasks]

  # AI companies
  - id: gptbot
    operator: OpenAI
    category: ai-training
    docs: https://platform.openai.com/docs/bots
    user_agents: [GPTBot]
    ranges: [https://openai.com/gptbot.json]
    robots: {obeys: all-groups}
  - id: oai-searchbot
    operator: OpenAI
    category: ai-search
    docs: https://platform.openai.com/docs/bots
    user_agents: [OAI-SearchBot]
    ranges: [https://openai.com/searchbot.json]
    robots: {obeys: all-groups}
  - id: chatgpt-user
    operator: OpenAI
    category: ai-assistant
    docs: https://platform.openai.com/docs/bots
    user_agents: [ChatGPT-User]
    ranges: [https://openai.com/chatgpt-user.json]
    robots: {obeys: never}
  - id: oai-adsbot
    operator: OpenAI
    category: ads
    docs: https://platform.openai.com/docs/bots
    user_agents: [OAI-AdsBot]
    ranges: [https://openai.com/adsbot.json]
  # Sends a plain Chrome User-Agent, and has no address list.
  - id: chatgpt-agent
    operator: OpenAI
    category: ai-assistant
    signature_agents: [https://chatgpt.com]
  - id: claudebot
    <<: *anthropic
    category: ai-training
    user_agents: [ClaudeBot]
  - id: claude-searchbot
    <<: *anthropic
    category: ai-search
    user_agents: [Claude-SearchBot]
  - id: claude-user
    <<: *anthropic
    category: ai-assistant
    user_agents: [Claude-User]
    own_device_markers: ["claude-code/"]
  - id: claude-agent
    operator: Anthropic
    category: ai-assistant
    user_agents: [Claude-Agent]
    ranges: ["https://claude.com/.well-known/sail#Claude-Agent"]
    complete: false  # the list may change between two hourly refreshes
    robots: {obeys: never}
  - id: perplexitybot
    operator: Perplexity
    category: ai-search
    docs: https://docs.perplexity.ai/guides/bots
    user_agents: [PerplexityBot]
    ranges: [https://www.perplexity.ai/perplexitybot.json]
    robots: {obeys: all-groups}
  - id: perplexity-user
    operator: Perplexity
    category: ai-assistant
    docs: https://docs.perplexity.ai/guides/bots
    user_agents: [Perplexity-User]
    ranges: [https://www.perplexity.ai/perplexity-user.json]
    robots: {obeys: never}
  - id: mistralai-user
    operator: Mistral
    category: ai-assistant
    docs: https://docs.mistral.ai/robots
    user_agents: [MistralAI-User]
    ranges: [https://mistral.ai/mistralai-user-ips.json]
    robots: {obeys: all-groups}
  - id: mistralai-index
    operator: Mistral
    category: ai-search
    docs: https://docs.mistral.ai/robots
    user_agents: [MistralAI-Index]
    ranges: [https://mistral.ai/mistralai-index-ips.json]
    robots: {obeys: all-groups}
  - id: kimibot
    operator: Moonshot
    category: ai-training
    user_agents: [KimiBot]
    ranges: [https://www.kimi.ai/policies/kimibot.json]
  - id: kimi-searchbot
    operator: Moonshot
    category: ai-search
    user_agents: [Kimi-SearchBot]
    ranges: [https://www.kimi.ai/policies/kimi-searchbot.json]
  - id: kimi-user
    operator: Moonshot
    category: ai-assistant
    user_agents: [Kimi-User]
    ranges: [https://www.kimi.ai/policies/kimi-user.json]
  - id: shapbot
    operator: Parallel
    category: ai-search
    user_agents: [ShapBot]
    ranges: [https://docs.parallel.ai/resources/shapbot.json]
    robots: {obeys: all-groups}
  - id: youbot
    operator: You.com
    category: ai-search
    docs: https://you.com/docs/youbot
    user_agents: [YouBot]
    signature_agents: [https://you.com]
    dns: ["*.search.you.com"]
    complete: false  # its ranges are published only as prose
    robots: {obeys: all-groups}
  - id: exasearchbot
    operator: Exa
    category: ai-search
    user_agents: [ExaSearchBot]
    signature_agents: [https://crawler.exa.ai]
    robots: {obeys: all-groups}
  - id: ccbot
    operator: Common Crawl
    category: ai-training
    docs: https://commoncrawl.org/faq/
    user_agents: [CCBot]
    ranges: [https://index.commoncrawl.org/ccbot.json]
    dns: ["*.crawl.commoncrawl.org"]
    robots: {obeys: all-groups}

  # Amazon
  - id: amazonbot
    operator: Amazon
    category: ai-training
    docs: https://developer.amazon.com/amazonbot
    user_agents: [Amazonbot]
    ranges: [https://developer.amazon.com/amazonbot/ip-addresses/]
    dns: ["*.crawl.amazonbot.amazon"]
    complete: false  # its addresses are said to rotate, and Amazon's page no longer gives the DNS name
    robots: {obeys: all-groups}
  - id: amzn-searchbot
    operator: Amazon
    category: ai-search
    docs: https://developer.amazon.com/amazonbot
    user_agents: [Amzn-SearchBot]
    ranges: [https://developer.amazon.com/amazonbot/searchbot-ip-addresses/]
    complete: false  # single addresses that are said to rotate, with no DNS to fall back on
    robots: {obeys: all-groups}
  - id: amzn-user
    operator: Amazon
    category: ai-assistant
    docs: https://developer.amazon.com/amazonbot
    user_agents: [Amzn-User]
    ranges: [https://developer.amazon.com/amazonbot/live-ip-addresses/]
    complete: false  # single addresses that are said to rotate, with no DNS to fall back on
  - id: amazonadbot
    operator: Amazon
    category: ads
    docs: https://adbot.amazon.com/
    user_agents: [AmazonAdBot]
    dns: ["*.amazonadbot.com"]
    complete: false  # its ranges are published only as prose

  # Meta
  - id: meta-externalagent
    <<: *meta
    category: ai-training
    user_agents: [meta-externalagent]
    signature_agents: [https://www.meta.com]
    robots: {obeys: all-groups}
  - id: meta-externalfetcher
    <<: *meta
    category: ai-assistant
    user_agents: [meta-externalfetcher]
    signature_agents: [https://www.meta.com]
    robots: {obeys: never}
  - id: meta-webindexer
    <<: *meta
    category: ai-search
    user_agents: [meta-webindexer]
    robots: {obeys: all-groups}
  - id: meta-externalads
    <<: *meta
    category: ads
    user_agents: [meta-externalads]
  # iMessage sends this token from users' phones.
  - id: facebookexternalhit
    <<: *meta
    category: preview
    user_agents: [facebookexternalhit]

  # Said to be Meta's, at second hand only, so it stands for its domain and not for Meta.
  - id: muse
    operator: muse.ai
    category: other
    signature_agents: [https://muse.ai]

  # Search engines
  - id: bingbot
    <<: *bing
    category: search
    user_agents: [bingbot]
    robots: {obeys: all-groups}
  - id: adidxbot
    <<: *bing
    category: ads
    user_agents: [adidxbot]
    complete: false  # sources disagree on whether it can be verified
    robots: {obeys: all-groups}
  - id: microsoftpreview
    <<: *bing
    category: preview
    user_agents: [MicrosoftPreview]
    complete: false  # sources disagree on whether it can be verified
  - id: bingpreview
    <<: *bing
    category: preview
    user_agents: [BingPreview]
    complete: false  # an old token
  - id: applebot
    operator: Apple
    category: search
    docs: https://www.apple.com/go/applebot
    user_agents: [Applebot]
    ranges: [https://search.developer.apple.com/applebot.json]
    dns: ["*.applebot.apple.com"]
    robots: {tokens: [Applebot, Googlebot], obeys: all-groups}
  - id: duckduckbot
    operator: DuckDuckGo
    category: search
    docs: https://duckduckgo.com/duckduckbot.html
    user_agents: [DuckDuckBot, DuckDuckBot-Https]
    signature_agents: [https://bot.duckduckgo.com]
    ranges: [https://duckduckgo.com/duckduckbot.json]
    robots: {obeys: all-groups}
  - id: duckassistbot
    operator: DuckDuckGo
    category: ai-assistant
    docs: https://duckduckgo.com/duckassistbot.html
    user_agents: [DuckAssistBot]
    signature_agents: [https://assistbot.duckduckgo.com]
    ranges: [https://duckduckgo.com/duckassistbot.json]
    robots: {obeys: all-groups}
  - id: yandexbot
    <<: *yandex
    category: search
    user_agents: [YandexBot]
    robots: {tokens: [YandexBot, Yandex], obeys: all-groups}
  - id: yandeximages
    <<: *yandex
    category: search
    user_agents: [YandexImages]
    robots: {tokens: [YandexImages, Yandex], obeys: all-groups}
  - id: yandexmobilebot
    <<: *yandex
    category: search
    user_agents: [YandexMobileBot]
  - id: yandexrenderresourcesbot
    <<: *yandex
    category: search
    user_agents: [YandexRenderResourcesBot]
  - id: yandexadditional
    <<: *yandex
    category: ai-assistant
    user_agents: [YandexAdditional, YandexAdditionalBot]
    robots: {tokens: [YandexAdditional, YandexAdditionalBot], obeys: own-group}  # may ignore `*`
  - id: baiduspider
    operator: Baidu
    category: search
    docs: https://www.baidu.com/search/spider.html
    user_agents: [Baiduspider, Baiduspider-]
    dns: ["*.crawl.baidu.com", "*.crawl.baidu.jp"]
    complete: false  # some of its hosts have no forward record
    robots: {obeys: all-groups}
  - id: yeti
    operator: Naver
    category: search
    docs: https://naver.me/bot
    user_agents: [Yeti]
    ranges: [https://searchadvisor.naver.com/doc/naverbot.json]
    dns: ["crawl.*.web.naver.com"]
    robots: {obeys: all-groups}
  - id: seznambot
    operator: Seznam
    category: search
    docs: https://napoveda.seznam.cz/en/seznambot-intro/
    user_agents: [SeznamBot]
    ranges: [https://search.seznam.cz/ipranges/seznambot.json]
    dns: ["fulltextrobot-*.seznam.cz"]
    robots: {obeys: all-groups}
  - id: petalbot
    operator: Huawei
    category: search
    docs: https://webmaster.petalsearch.com/site/petalbot
    user_agents: [PetalBot]
    dns: ["*.petalsearch.com", "*.aspiegel.com"]
    robots: {obeys: all-groups}
  - id: qwantbot
    operator: Qwant
    category: search
    docs: https://help.qwant.com/bot/
    user_agents: [Qwantbot, Qwantbot-]
    ranges: [https://help.qwant.com/qwantbot.json]
    dns: ["*.qwant.com"]
    complete: false  # its list has moved before, and its names may not resolve back
    robots: {obeys: all-groups}
  - id: mojeekbot
    operator: Mojeek
    category: search
    docs: https://www.mojeek.com/bot.html
    user_agents: [MojeekBot]
    ranges: [https://www.mojeek.com/mojeekbot.json]
    dns: ["*.mojeek.com"]
    robots: {obeys: all-groups}
  - id: kagibot
    operator: Kagi
    category: search
    docs: https://kagi.com/bot
    user_agents: [Kagibot]
    dns: ["*.kagibot.org"]
    complete: false  # its addresses are published only as prose
  - id: search.marginalia.nu
    operator: Marginalia
    category: search
    user_agents: [search.marginalia.nu]
    ranges: [https://marginalia-search.com/crawler-ips.txt]
    complete: false  # one source

  # SEO tools
  - id: ahrefsbot
    <<: *ahrefs
    user_agents: [AhrefsBot]
  - id: ahrefssiteaudit
    <<: *ahrefs
    user_agents: [AhrefsSiteAudit]
  - id: semrushbot
    operator: Semrush
    category: seo
    docs: https://www.semrush.com/bot.html
    user_agents: [SemrushBot, SemrushBot-]
    dns: ["*.bot.semrush.com"]
    complete: false  # the SemrushBot-XX variants have no such names
    robots: {obeys: all-groups}
  - id: siteauditbot
    operator: Semrush
    category: seo
    docs: https://www.semrush.com/bot.html
    user_agents: [SiteAuditBot]
    ranges: [85.208.98.128/25]
    complete: false  # a fixed range from a help page
    robots: {obeys: all-groups}
  - id: barkrowler
    operator: Babbar
    category: seo
    docs: https://www.babbar.tech/crawler
    user_agents: [Barkrowler]
    ranges: [https://www.babbar.tech/barkrowler-ip-ranges.json]
    robots: {obeys: all-groups}
  - id: dataforseobot
    operator: DataForSEO
    category: seo
    docs: https://dataforseo.com/dataforseo-bot
    user_agents: [DataForSeoBot]
    dns: ["*.dataforseo.com"]
    robots: {obeys: all-groups}

  # Link previews
  - id: pinterestbot
    operator: Pinterest
    category: preview
    docs: https://www.pinterest.com/bot.html
    user_agents: [Pinterestbot, Pinterest/0.2]
    dns: ["*.pinterest.com", "*.pinterestcrawler.com"]
  - id: linkedinbot
    operator: LinkedIn
    category: preview
    user_agents: [LinkedInBot]
    dns: ["*.fwd.linkedin.com"]
    complete: false  # the name does not come from the operator
  - id: twitterbot
    operator: X
    category: preview
    user_agents: [Twitterbot]
    dns: ["*.twttr.com", "*.twitter.com"]
    complete: false  # iMessage sends this token from users' phones
  - id: telegrambot
    operator: Telegram
    category: preview
    user_agents: [TelegramBot]
    ranges: [https://core.telegram.org/resources/cidr.txt]
    dns: ["*.ptr.telegram.org"]
    complete: false  # the list describes the network, not the bot
  - id: discordbot
    operator: Discord
    category: preview
    user_agents: [Discordbot]
    ranges: [https://cdn.discordapp.com/ipranges/discord.json]
    complete: false  # one source

  # Monitors. Most rest on one source, and some also run on their customers' own machines.
  - id: uptimerobot
    operator: UptimeRobot
    category: monitoring
    user_agents: [UptimeRobot]
    ranges: [https://api.uptimerobot.com/meta/ips]
  - id: pingdom
    operator: Pingdom
    category: monitoring
    user_agents: [Pingdom.com_bot_, PingdomTMS]
    ranges: [https://my.pingdom.com/probes/ipv4, https://my.pingdom.com/probes/ipv6]
    complete: false
  - id: better-stack
    operator: Better Stack
    category: monitoring
    user_agents: [Better Stack, Better Uptime Bot, BetterUptimeBot]
    ranges: [https://uptime.betterstack.com/ips.txt]
    complete: false
  - id: datadogsynthetics
    operator: Datadog
    category: monitoring
    user_agents: [DatadogSynthetics, Datadog/Synthetics]
    ranges: [https://ip-ranges.datadoghq.com/synthetics.json]
    complete: false
  - id: statuscake
    operator: StatusCake
    category: monitoring
    user_agents: [StatusCake, StatusCake_]
    ranges: ["https://app.statuscake.com/Workfloor/Locations.php?format=json"]
    complete: false
  - id: checkly
    operator: Checkly
    category: monitoring
    user_agents: [Checkly]
    ranges: [https://api.checklyhq.com/v1/static-ips]
    complete: false
  - id: sentryuptimebot
    operator: Sentry
    category: monitoring
    docs: https://docs.sentry.io/product/alerts/uptime-monitoring/
    user_agents: [SentryUptimeBot]
    ranges: [https://sentry.io/api/0/uptime-ips/]
    complete: false
  - id: hetrixtools
    operator: HetrixTools
    category: monitoring
    docs: https://hetrix.tools/uptime-monitoring-bot.html
    user_agents: [HetrixTools]
    ranges: [https://hetrixtools.com/resources/uptime-monitor-ips.txt]
    complete: false

  # Known by signature alone. The signature names the platform, not its customer.
  - id: browserbase
    operator: Browserbase
    category: other
    signature_agents: [https://www.browserbase.com]
  - id: kernel
    operator: Kernel
    category: other
    signature_agents: [https://www.kernel.sh]
  - id: shopify-cloudsurf
    operator: Shopify
    category: other
    signature_agents: [https://cloudsurf.shopify.io]
  - id: cloudflare-browser-rendering
    operator: Cloudflare
    category: other
    signature_agents: [https://web-bot-auth.cloudflare-browser-rendering-085.workers.dev]
  - id: manus
    operator: Manus
    category: ai-assistant
    signature_agents: [https://api.manus.im]

  # No published method: a request can claim these, and nothing can prove or refute it.
  - id: bytespider
    operator: ByteDance
    category: ai-training
    user_agents: [Bytespider]
  - id: mistralai-training
    operator: Mistral
    category: ai-training
    docs: https://docs.mistral.ai/robots
    user_agents: [MistralAI-Training]
  - id: ai2bot
    operator: Ai2
    category: ai-training
    docs: https://allenai.org/crawler
    user_agents: [AI2Bot, AI2Bot-]
  - id: deepseekbot
    operator: DeepSeek
    category: ai-training
    user_agents: [DeepSeekBot]
  - id: grokbot
    operator: xAI
    category: ai-training
    user_agents: [GrokBot]
  - id: diffbot
    operator: Diffbot
    category: ai-training
    user_agents: [Diffbot]
  - id: bravebot
    operator: Brave
    category: search
    user_agents: [Bravebot]
  - id: dotbot
    operator: Moz
    category: seo
    user_agents: [DotBot]
