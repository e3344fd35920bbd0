package logformat

import (
	"bytes"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// An awsFormat is the log of a load balancer or of S3. AWS keeps adding fields
// at the end, so a line has all of head and as much of tail as there was in its day.
type awsFormat struct {
	name     string
	head     *template
	tail     []string
	required int // of tail
	balancer bool
	// The field named first, where it has a value, stands in for the second.
	preferred [2]string
}

const balancerHead = `$time $elb $client $target $request_processing_time $target_processing_time ` +
	`$response_processing_time $elb_status_code $target_status_code $received_bytes $sent_bytes "$request"`

var (
	albFormat = &awsFormat{
		name: "AWS ALB", balancer: true, required: 1,
		head: mustCompile(`$type ` + balancerHead),
		tail: strings.Fields(`user_agent ssl_cipher ssl_protocol target_group_arn trace_id domain_name chosen_cert_arn
			matched_rule_priority request_creation_time actions_executed redirect_url error_reason target_port_list
			target_status_code_list classification classification_reason conn_trace_id`),
		preferred: [2]string{"request_creation_time", "time"},
	}
	elbFormat = &awsFormat{
		name: "AWS classic ELB", balancer: true,
		head: mustCompile(balancerHead),
		tail: strings.Fields(`user_agent ssl_cipher ssl_protocol`),
	}
	s3Format = &awsFormat{
		name: "S3 access log", required: 14,
		head: mustCompile(`$bucket_owner $bucket [$time]`),
		tail: strings.Fields(`remote_ip requester request_id operation key request http_status error_code bytes_sent
			object_size total_time turn_around_time referer user_agent version_id host_id signature_version cipher_suite
			authentication_type host_header tls_version access_point_arn acl_required`),
		preferred: [2]string{"host_header", "bucket"},
	}

	awsNames = newVocabulary(map[role]string{
		roleTime: "time", roleAddr: "client remote_ip", roleUser: "requester", roleRequestLine: "request",
		roleStatus: "elb_status_code http_status", roleBytes: "sent_bytes bytes_sent",
		roleReferer: "referer", roleAgent: "user_agent", roleHost: "bucket",
	})
)

type awsParser struct {
	row
	format    *awsFormat
	preferred [2]int // cells
}

func (f *awsFormat) open(c *config) lineParser {
	names := slices.Concat(f.head.names(), f.tail)
	return &awsParser{
		row: newRow(c, c.aws.layOut(names)), format: f,
		preferred: [2]int{slices.Index(names, f.preferred[0]) + 1, slices.Index(names, f.preferred[1]) + 1},
	}
}

func (p *awsParser) Info() Info {
	info := p.layout.info(p.format.name, p.extra)
	info.Splittable, info.Verbatim = true, true
	for i, pair := range info.Mapping {
		if pair[1] == p.format.preferred[1] {
			info.Mapping[i][1] = p.format.preferred[0] + ", else " + pair[1]
		}
	}
	return info
}

func (p *awsParser) Parse(line []byte, r *model.Record) error {
	if isComment(line) {
		return ErrSkip
	}
	p.buf = p.buf[:0]
	f := p.format
	pos, fault := f.head.scan(line, 0, p.cells[1:])
	if fault != "" {
		return p.reject(fault, pos)
	}
	if bucket := p.get(roleHost); bytes.IndexByte(bucket, ' ') >= 0 {
		return p.rejectCell("there are more fields before the time than S3 logs", line, bucket)
	}
	tail := 1 + len(f.head.steps)
	n, rest := splitWords(bytes.TrimPrefix(line[pos:], []byte(" ")), p.cells[tail:], p.layout.role[roleAgent]-tail)
	if n < f.required || n < len(f.tail) && len(rest) > 0 {
		return p.reject("the line is cut short", len(line)-len(rest))
	}
	if better := p.cells[p.preferred[0]]; hasValue(better) {
		p.cells[p.preferred[1]] = better
	}
	if !f.balancer {
		return p.fillAccess(line, r)
	}

	// A balancer writes IPv6 addresses with no brackets, and always with a port.
	client := &p.cells[p.layout.role[roleAddr]]
	if colon := bytes.LastIndexByte(*client, ':'); colon > 0 {
		*client = (*client)[:colon]
	}
	if err := p.fillAccess(line, r); err != nil {
		return err
	}
	p.splitTarget(r)
	return nil
}

// splitTarget takes the site out of the absolute URL that a balancer logs.
func (p *awsParser) splitTarget(r *model.Record) {
	target := bytes.TrimSuffix(bytes.TrimRight(r.Request, " "), []byte(" -")) // "-" for no protocol
	host, request := p.splitURL(target)
	if hasSuffix(target, "-") && string(request) == "/" {
		host, request = host[:len(host)-1], target[len(target)-1:] // and for no path, right after the port
	}
	if r.Request = request; host != nil {
		r.Host = p.siteName(host)
	}
}
