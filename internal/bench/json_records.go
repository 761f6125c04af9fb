package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

func (g *generator) randomNullable(percent int, value string) string {
	if g.randomBool(percent) {
		return "null"
	}
	return value
}

func quoteText(text string) string { return `"` + text + `"` }

// writeList writes between low and high elements, without the brackets.
func (g *generator) writeList(low, high int, element func()) {
	for i := range low + g.IntN(high-low+1) {
		if i > 0 {
			g.out = append(g.out, ',')
		}
		element()
	}
}

// writeTweet writes a deeply nested record, with escapes, emoji and many nulls, in the layout of
// the Twitter API v1.1.
func writeTweet(g *generator) { writeStatus(g, true) }

func writeStatus(g *generator, mayRetweet bool) {
	id := 1_000_000_000_000_000_000 + g.Int64N(5e17)
	g.printf(`{"created_at":%q,"id":%d,"id_str":"%d","text":"%s %s %s",`+
		`"source":"<a href=\"https:\/\/app.example\/%s\" rel=\"nofollow\">%s<\/a>","truncated":%t,`,
		g.randomTime().Format(time.RubyDate), id, id, g.randomWords(3, 14), g.randomChoice("", "é", "🏺", `\u2026`, `\n`, "陶器の窯"),
		g.randomWords(1, 8), g.randomWords(1, 1), g.randomWords(1, 3), g.randomBool(10))
	replyID := g.randomNullable(70, strconv.FormatInt(id-g.Int64N(1e9), 10))
	g.printf(`"in_reply_to_status_id":%s,"in_reply_to_user_id":%s,"in_reply_to_screen_name":%s,"user":`, replyID, replyID,
		g.randomNullable(70, quoteText(g.randomWords(1, 1))))
	writeAccount(g)
	g.printf(`,"geo":null,"coordinates":null,"place":`)
	lng, lat := g.Float64()*360-180, g.Float64()*160-80
	if g.randomBool(15) {
		g.printf(`{"id":"%016x","place_type":"city","name":%q,"country_code":"XX","bounding_box":{"type":"Polygon","coordinates":[[`,
			g.Uint64(), g.randomWords(1, 2))
		g.writeList(4, 4, func() { g.printf("[%.6f,%.6f]", lng+g.Float64(), lat+g.Float64()) })
		g.printf(`]]},"attributes":{}}`)
	} else {
		g.printf("null")
	}
	if mayRetweet && g.randomBool(45) {
		g.printf(`,"retweeted_status":`)
		writeStatus(g, false)
	}
	g.printf(`,"contributors":null,"is_quote_status":false,"quote_count":%d,"reply_count":%d,"retweet_count":%d,"favorite_count":%d,`+
		`"entities":{"hashtags":[`,
		g.randomInteger(2), g.randomInteger(2), g.randomInteger(4), g.randomInteger(5))
	g.writeList(0, 2, func() { g.printf(`{"text":%q,"indices":[%d,%d]}`, g.randomWords(1, 1), g.IntN(100), g.IntN(140)) })
	g.printf(`],"urls":[`)
	g.writeList(0, 1, func() {
		g.printf(`{"url":"https:\/\/t.example\/%x","expanded_url":"https:\/\/www.example\/%s\/%x","indices":[%d,%d]}`, g.Uint32(),
			g.randomWords(1, 1), g.Uint64(), g.IntN(100), g.IntN(140))
	})
	g.printf(`],"user_mentions":[`)
	g.writeList(0, 2, func() {
		user := g.randomInteger(10)
		g.printf(`{"screen_name":%q,"name":%q,"id":%d,"id_str":"%d","indices":[%d,%d]}`, g.randomWords(1, 1), g.randomWords(1, 2), user,
			user, g.IntN(100), g.IntN(140))
	})
	g.printf(`],"symbols":[]},"favorited":false,"retweeted":false,"filter_level":"low","lang":%q,"timestamp_ms":"%d"}`,
		g.randomChoice("en", "en", "ja", "es", "und"), g.randomTime().UnixMilli())
}

func writeAccount(g *generator) {
	id, image := g.randomInteger(18), g.Uint64()
	g.printf(`{"id":%d,"id_str":"%d","name":%q,"screen_name":"%s_%d","location":%s,"url":%s,"description":%s,"translator_type":"none",`+
		`"protected":false,"verified":%t,`,
		id, id, g.randomWords(1, 3), g.randomWords(1, 1), g.IntN(999), g.randomNullable(40, quoteText(g.randomWords(1, 2))),
		g.randomNullable(65, `"https:\/\/studio.example"`), g.randomNullable(15, quoteText(g.randomWords(2, 22))), g.randomBool(3))
	g.printf(`"followers_count":%d,"friends_count":%d,"listed_count":%d,"favourites_count":%d,"statuses_count":%d,"created_at":%q,`+
		`"utc_offset":null,"time_zone":null,"geo_enabled":%t,`,
		g.randomInteger(6), g.randomInteger(4), g.randomInteger(2), g.randomInteger(5), g.randomInteger(6),
		g.randomTime().Format(time.RubyDate), g.randomBool(40))
	g.printf(`"contributors_enabled":false,"is_translator":false,"profile_background_color":%q,`+
		`"profile_background_image_url":"http:\/\/img.example\/images\/themes\/theme1\/bg.png",`+
		`"profile_background_tile":%t,"profile_link_color":"%06X","profile_sidebar_border_color":"C0DEED",`+
		`"profile_sidebar_fill_color":"DDEEF6","profile_text_color":"333333",`,
		g.randomChoice("F5F8FA", "000000", "C0DEED"), g.randomBool(20), g.IntN(1<<24))
	g.printf(`"profile_use_background_image":true,"profile_image_url":"http:\/\/img.example\/profile_images\/%d\/normal.jpg",`+
		`"profile_image_url_https":"https:\/\/img.example\/profile_images\/%d\/normal.jpg",`+
		`"default_profile":%t,"default_profile_image":false,"following":null,"follow_request_sent":null,"notifications":null}`, image, image,
		g.randomBool(50))
}

func generateFlatFields(g *generator) []string {
	return []string{
		fmt.Sprintf(`"id":%d`, g.recordIndex),
		fmt.Sprintf(`"created_at":%q`, g.randomTime().Format(time.RFC3339)),
		fmt.Sprintf(`"customer":%q`, g.randomWords(2, 2)),
		fmt.Sprintf(`"email":"%s%d@mail.example"`, g.randomWords(1, 1), g.IntN(1000)),
		fmt.Sprintf(`"country":%q`, g.randomChoice("DE", "FR", "US", "JP", "BR")),
		fmt.Sprintf(`"status":%q`, g.randomChoice("open", "shipped", "delivered", "cancelled")),
		fmt.Sprintf(`"quantity":%d`, g.randomInteger(3)),
		fmt.Sprintf(`"unit_price":%.2f`, g.Float64()*500),
		fmt.Sprintf(`"is_gift":%t`, g.randomBool(20)),
		fmt.Sprintf(`"ship_date":%q`, g.randomTime().Format(time.DateOnly)),
		`"coupon":` + g.randomNullable(80, quoteText(g.randomWords(1, 1))),
		fmt.Sprintf(`"note":%q`, g.randomWords(0, 10)),
	}
}

func writeFlatRecord(g *generator) { g.printf("{%s}", strings.Join(generateFlatFields(g), ",")) }

// writeShuffledRecord writes the keys in random order, like Go maps and Perl hashes.
func writeShuffledRecord(g *generator) {
	fields := generateFlatFields(g)
	g.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	g.printf("{%s}", strings.Join(fields, ","))
}

// writeEvent writes one of several event types, each with its own properties, spaced as Python writes JSON.
func writeEvent(g *generator) {
	kind := g.randomChoice("page_view", "page_view", "click", "search", "purchase", "error")
	g.printf(`{"event_id": %q, "type": %q, "time": %q, "user": {"id": %d, "plan": %q}, `,
		g.randomUUID(), kind, g.randomTime().Format("2006-01-02T15:04:05.000Z"), g.randomInteger(8),
		g.randomChoice("free", "team", "enterprise"))
	if g.randomBool(60) {
		g.printf(`"device": {"os": %q, "version": "%d.%d.%d", "mobile": %t}, `, g.randomChoice("android", "ios", "linux", "windows"),
			g.IntN(15), g.IntN(9), g.IntN(9), g.randomBool(50))
	}
	switch kind {
	case "page_view":
		g.printf(`"properties": {"url": "https://shop.example/%s/%d", "referrer": %s, "duration_ms": %d}}`, g.randomWords(1, 1),
			g.IntN(9999), g.randomNullable(50, `"https://search.example/"`), g.randomInteger(5))
	case "click":
		g.printf(`"properties": {"target": %q, "x": %d, "y": %d}}`, g.randomWords(1, 2), g.IntN(1920), g.IntN(1080))
	case "search":
		g.printf(`"properties": {"query": %q, "results": %d, "filters": [`, g.randomWords(1, 4), g.randomInteger(3))
		g.writeList(0, 3, func() { g.printf("%q", g.randomWords(1, 1)) })
		g.printf("]}}")
	case "purchase":
		g.printf(`"properties": {"currency": "EUR", "total": %.2f, "items": [`, g.Float64()*900)
		g.writeList(1, 4, func() {
			g.printf(`{"sku": "K-%d", "quantity": %d, "price": %.2f}`, g.IntN(99999), 1+g.IntN(5), g.Float64()*200)
		})
		g.printf("]}}")
	default:
		g.printf(`"properties": {"code": %d, "message": %q, "stack": "at %s\n  at %s", "fatal": %t}}`, 400+g.IntN(200), g.randomWords(3, 12),
			g.randomWords(1, 3), g.randomWords(1, 3), g.randomBool(5))
	}
}

// writeSensorReadings writes mostly numbers: integers, short decimals, and doubles with 17 digits.
func writeSensorReadings(g *generator) {
	g.printf(`{"sensor":%d,"time":%d,"lat":%.6f,"lng":%.6f,"temperature":%.2f,"pressure":%.1f,"gain":%v,"bias":%v,"counts":[`,
		g.IntN(5000), g.randomTime().UnixMilli(), g.Float64()*180-90, g.Float64()*360-180, g.NormFloat64()*20, 950+g.Float64()*100,
		g.Float64(), g.NormFloat64())
	g.writeList(8, 8, func() { g.printf("%d", g.randomInteger(5)) })
	g.printf(`],"samples":[`)
	g.writeList(12, 12, func() { g.printf("%.4f", g.NormFloat64()*10) })
	g.printf("]}")
}

var vocabulariesByScript = [][]string{
	vocabulary,
	strings.Fields("печь глина обжиг глазурь и в на полка мастерская утром треснула доставлена"),
	strings.Fields("窯 粘土 焼成 釉薬の 棚に 工房で、 今朝 割れた。 届いた"),
	strings.Fields("le four à céramique émail cuisson étagère atelier de la matinée fêlé livré"),
}

// writeArticle writes long text in one of several scripts.
func writeArticle(g *generator) {
	words := vocabulariesByScript[g.IntN(len(vocabulariesByScript))]
	g.printf(`{"id":%d,"url":"https://wiki.example/%d","title":"%s %s","text":"`, g.recordIndex, g.recordIndex, g.randomChoice(words...),
		g.randomChoice(words...))
	for range 50 + g.IntN(600) {
		g.out = append(append(g.out, g.randomChoice(words...)...), ' ')
		if g.randomBool(2) {
			g.printf(`\n\n`)
		}
	}
	g.printf(`"}`)
}
