package main

import "strings"

// newUntunedCSVSuite has inputs on which the reader was never profiled.
func newUntunedCSVSuite() suite {
	return suite{"csv-untuned", []benchCase{
		newCSVCase("trips.csv", ",", strings.Fields("vendor pickup dropoff riders miles rate stored from to fare tip toll total"),
			writeTripRow),
		newCSVCase("access-log.tsv", "\t", strings.Fields("time client method path status bytes referrer agent"), writeAccessLogRow),
		newCSVCase("ledger.csv", ";", strings.Split("booked account payee purpose amount currency reference\r", " "), writeLedgerRow),
		newCSVCase("survey.csv", ",", generateColumnNames("q", surveyQuestionCount), writeSurveyRow),
		newCSVCase("payloads.csv", ",", strings.Fields("event at payload"), writePayloadRow),
	}}
}

func writeTripRow(g *generator) {
	const layout = "2006-01-02 15:04:05"
	g.printf("%d,%s,%s,%s,%.2f,%d,%s,%d,%d,%.1f,%.2f,%s,%.2f", 1+g.IntN(2), g.randomTime().Format(layout), g.randomTime().Format(layout),
		g.randomChoice("1", "1", "2", "4", ""),
		g.ExpFloat64()*3, 1+g.IntN(5), g.randomChoice("N", "N", "Y"), g.IntN(265), g.IntN(265), 3+g.ExpFloat64()*14, g.ExpFloat64()*3,
		g.randomChoice("0", "0", "6.55"), 5+g.ExpFloat64()*20)
}

func writeAccessLogRow(g *generator) {
	g.printf("%s\t10.%d.%d.%d\t%s\t/%s/%d?q=%s\t%s\t%d\t%s\tKiln/%d.0 (%s; %s)", g.randomTime().Format("2006-01-02T15:04:05-07:00"),
		g.IntN(256), g.IntN(256), g.IntN(256),
		g.randomChoice("GET", "GET", "POST"), g.randomWords(1, 1), g.randomInteger(6), g.randomWords(1, 1),
		g.randomChoice("200", "200", "304", "404"), g.randomInteger(7),
		g.randomChoice("-", "https://example.com/shop"), g.IntN(130), g.randomWords(1, 3), g.randomWords(2, 5))
}

func writeLedgerRow(g *generator) {
	g.printf("%s;%010d;%s %s;\"%s; %s\";%s%d,%02d;EUR;%s\r", g.randomTime().Format("02.01.2006"), g.IntN(1e9),
		g.randomChoice("Jörg", "Änne", "Ute"), g.randomWords(1, 2),
		g.randomWords(1, 4), g.randomWords(1, 5), g.randomChoice("", "-"), g.randomInteger(4), g.IntN(100), g.randomUUID())
}

const surveyQuestionCount = 200

func writeSurveyRow(g *generator) {
	for question := range surveyQuestionCount {
		if question > 0 {
			g.printf(",")
		}
		switch {
		case g.randomBool(40):
		case question%3 == 0:
			g.printf("%s", g.randomChoice("Agree", "Disagree", "Not sure"))
		default:
			g.printf("%d", 1+g.IntN(7))
		}
	}
}

func writePayloadRow(g *generator) {
	g.printf(`%s,%d,"{""kind"":""%s"",""tags"":[""%s"",""%s""],""size"":%d,""note"":""%s""}"`, g.randomUUID(), g.randomTime().UnixMilli(),
		g.randomWords(1, 1), g.randomWords(1, 1), g.randomWords(1, 1), g.randomInteger(5), g.randomWords(0, 12))
}
