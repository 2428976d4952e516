//! Where botauth differs from the data on purpose.

use crate::tally::Exception;

pub const ALL: &[Exception] = &[
    (&["B.2.4"], "It signs a response, and botauth judges requests."),
    (&["B.2.5"], "It uses HMAC, which Web Bot Auth forbids."),
    (
        &["NV-08"],
        "It needs the body, which botauth does not read. The origin compares the covered digest.",
    ),
    (
        &["NV-17"],
        "Since draft -01 a URL with a path is a key set of its own. This one publishes no keys, so \
         the request is `unavailable`, and still does not verify.",
    ),
    (
        &["NV-13 status", "NV-16 status"],
        "An honest agent can send a Signature-Agent that botauth cannot use, so that is \
         `unverified`, not `invalid`.",
    ),
    (&["AdsBot-Google-Mobile-Apps"], "Google has retired this crawler, so it is not listed."),
    (
        &[
            "Mozilla/5.0 (compatible; Baiduspider-render/2.0; +http://www.baidu.com/search/spider.html)",
        ],
        "The catalog counts Baidu's variants as the one bot `baiduspider`.",
    ),
    (
        &[
            "Mozilla/5.0 (compatible; MSIE or Firefox mutant; not on Windows server;) Daumoa/4.0 (Following Mediapartners-Google)",
        ],
        "The label is wrong: this is Daum's crawler, saying whose rules it follows.",
    ),
    (
        &[
            "robots line 111 (non-ascii-paths)",
            "robots line 113 (non-ascii-paths)",
            "robots line 114 (non-ascii-paths)",
        ],
        "RFC 9309, section 2.2.2, has both the rule and the URL percent-encoded alike before they \
         are compared. Google's parser leaves the URL to its caller, and never decodes a rule.",
    ),
];
